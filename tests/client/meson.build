client_test_env = environment()
client_test_env.prepend(
  'PATH',
  meson.project_build_root() / 'daemon',
  meson.project_build_root() / 'tests/unit',
  meson.current_build_dir(),
)
# Where Debian puts haproxy.
client_test_env.append('PATH', '/usr/sbin')
client_test_env.set('HAPROXY_SETTINGS', meson.project_source_root() / 'systemd/haproxy.cfg')

client_harness = static_library(
  'client-harness',
  'harness.c',
  'samples.c',
  'subjects.c',
  dependencies: [cmocka, gpuchunk_dep],
)

client_example = executable(
  'gpuchunk-example',
  custom_target(
    input: meson.project_source_root() / 'docs/c-library.md',
    output: 'example.c',
    command: ['sed', '-n', '/^#include <gpuchunk.h>/,/^}/p', '@INPUT@'],
    capture: true,
  ),
  c_args: '-pedantic',
  override_options: 'c_std=c99',
  include_directories: '../../client',
  link_with: libgpuchunk,
)

client_tests = [
  'chaos',
  'connect',
  'errors',
  'example',
  'jobs',
  'keys',
  'recovery',
  'refusals',
  'replies',
  'ring',
  'silence',
]
# Sanitizers would take minutes over its 4 GiB inputs.
if get_option('b_sanitize') == 'none'
  client_tests += 'large'
endif
if have_cuda
  client_tests += 'device_memory'
endif

foreach name : client_tests
  test(
    'client-' + name,
    executable(
      'test_client_' + name,
      'test_@0@.c'.format(name),
      link_with: client_harness,
      dependencies: [cmocka, gpuchunk_dep, name == 'device_memory' ? gpu : protocol],
    ),
    depends: [gpuchunkd, client_example],
    env: client_test_env,
    suite: 'client',
    timeout: 1500,
  )
endforeach

client_matrix = executable(
  'test_client_matrix',
  'test_matrix.c',
  link_with: client_harness,
  dependencies: [cmocka, gpuchunk_dep],
)
subjects = [
  'window',
  'window-stats',
  'shift',
  'fastcdc',
  'fastcdc-sha256',
  'fastcdc-cuts',
  'xet',
  'budget',
]
foreach subject : subjects
  test(
    'client-matrix-' + subject,
    client_matrix,
    args: subject,
    depends: gpuchunkd,
    env: client_test_env,
    suite: 'client',
    timeout: 1500,
  )
endforeach
