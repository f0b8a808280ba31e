cdc_oracle = static_library('cdc-oracle', 'oracle.c', dependencies: [protocol, libcrypto, libm])

method_tests += {
  'cdc': executable('test_cdc', 'test_cdc.c', link_with: cdc_oracle, dependencies: method_cases),
}
