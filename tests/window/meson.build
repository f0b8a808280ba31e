window_oracle = static_library('window-oracle', 'oracle.c', dependencies: protocol)

method_tests += {
  'window': executable('test_window', 'test_window.c', link_with: window_oracle, dependencies: method_cases),
}
