shift_oracle = static_library('shift-oracle', 'oracle.c', dependencies: [protocol, libm])

method_tests += {
  'shift': executable(
    'test_shift',
    'test_shift.c',
    link_with: shift_oracle,
    link_args: '-Wl,--wrap=cudaDeviceGetAttribute',
    dependencies: method_cases,
  ),
}
