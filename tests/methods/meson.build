method_cases = declare_dependency(
  link_with: static_library(
    'method-cases',
    'cases.c',
    'numbers.c',
    'runner.c',
    'series.c',
    'statistics.c',
    dependencies: [cmocka, daemon],
  ),
  dependencies: [cmocka, daemon],
)

# Each method's folder adds its test program.
method_tests = {
  'rewritten': executable('test_rewritten', 'test_rewritten.c', dependencies: method_cases),
}
