unit_needs = [cmocka, daemon, msgpack]
unit_support = static_library(
  'unit-support',
  '../methods/series.c',
  'clients.c',
  'owner.c',
  'pieces.c',
  'rig.c',
  'script.c',
  'seating.c',
  'unit.c',
  link_with: window_oracle,
  dependencies: unit_needs,
)

unit_tests = [
  'channel',
  'codec',
  'failure',
  'frame',
  'gpu_daemon',
  'headers',
  'memory',
  'piece',
  'plan',
  'pool',
  'seat',
  'stress',
  'text',
  'tiler',
  'tiles',
  'turns',
]

unit_client = declare_dependency(sources: '../client/harness.c', dependencies: gpuchunk_dep)

foreach name : unit_tests
  test(
    'unit-' + name,
    executable(
      'test_' + name,
      'test_@0@.c'.format(name),
      link_with: unit_support,
      dependencies: unit_needs + (name == 'gpu_daemon' ? [unit_client] : []),
    ),
    # A failed test cannot be left by a jump: other threads may be running, or held at a gate.
    env: {'CMOCKA_TEST_ABORT': '1'},
    suite: 'unit',
    timeout: 600,
  )
endforeach

executable('gpuchunkd-scripted', 'scripted_daemon.c', link_with: unit_support, dependencies: unit_needs)
