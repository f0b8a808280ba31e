window_oracle = static_library('window-oracle', 'oracle.c', dependencies: protocol)

test_window = executable(
  'test_window',
  'runner.c',
  'series.c',
  'test_window.c',
  link_with: window_oracle,
  dependencies: [cmocka, daemon],
)

effort = get_option('b_sanitize') == 'none' ? '100' : '25'
test('window', test_window, env: {'TEST_EFFORT': effort}, suite: 'window', timeout: 600)
# The first run took the best instruction set.
foreach isa, seed : {'baseline': '2', 'avx2': '3'}
  if isa in instruction_sets
    test(
      'window-' + isa,
      test_window,
      args: '*cpu',
      env: {'GPUCHUNK_ISA': isa, 'TEST_SEED': seed, 'TEST_EFFORT': effort},
      suite: 'window',
      timeout: 600,
    )
  endif
endforeach
