unit_needs = [cmocka, daemon, msgpack]
unit_support = static_library(
  'unit-support',
  '../window/series.c',
  'unit.c',
  link_with: window_oracle,
  dependencies: unit_needs,
)

unit_tests = [
  'codec',
  'frame',
  'headers',
  'text',
]

foreach name : unit_tests
  test(
    'unit-' + name,
    executable(
      'test_' + name,
      'test_@0@.c'.format(name),
      link_with: unit_support,
      dependencies: unit_needs,
    ),
    # A failed test cannot be left by a jump: other threads may be running, or held at a gate.
    env: {'CMOCKA_TEST_ABORT': '1'},
    suite: 'unit',
    timeout: 120,
  )
endforeach
