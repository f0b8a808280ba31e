project(
  'gpuchunk',
  'c',
  version: '0.1.0',
  meson_version: '>=0.61',
  default_options: ['c_std=gnu17', 'buildtype=release', 'warning_level=2'],
)

cc = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE',
  '-DGPUCHUNK_VERSION="@0@"'.format(meson.project_version()),
  # The methods' rules are defined operation by operation, so the compiler may not fuse any.
  '-ffp-contract=off',
  '-Wshadow',
  '-Wstrict-prototypes',
  '-Wmissing-prototypes',
  '-Wvla',
  language: 'c',
)

root = include_directories('.')
threads = dependency('threads')
libm = cc.find_library('m')
libdl = cc.find_library('dl')
libcrypto = dependency('libcrypto', version: '>=3.0')
libssl = dependency('libssl', version: '>=3.0')
libmicrohttpd = dependency('libmicrohttpd')
libuv = dependency('libuv')
inih = dependency('inih')
libsystemd = dependency('libsystemd')
msgpack = dependency('msgpack-c', 'msgpack')

subdir('protocol')
subdir('gpu')
subdir('daemon')
subdir('client')
if get_option('python')
  subdir('client/python')
endif
subdir('systemd')
subdir('tests')
