cmocka = dependency('cmocka', required: get_option('tests'))
if not cmocka.found()
  subdir_done()
endif

subdir('client')
subdir('methods')
subdir('cdc')
subdir('window')
subdir('shift')
subdir('budget')
subdir('bench')
subdir('unit')
subdir('faults')
subdir('fuzz')

effort = get_option('b_sanitize') == 'none' ? '100' : '25'
foreach name, program : method_tests
  test(name, program, env: {'TEST_EFFORT': effort}, suite: 'methods', timeout: 1500)
  # That run took the best instruction set.
  foreach isa, seed : {'baseline': '2', 'avx2': '3'}
    if isa in instruction_sets
      test(
        '@0@-@1@'.format(name, isa),
        program,
        args: '*cpu',
        env: {'GPUCHUNK_ISA': isa, 'TEST_SEED': seed, 'TEST_EFFORT': effort},
        suite: 'methods',
        timeout: 1500,
      )
    endif
  endforeach
endforeach
