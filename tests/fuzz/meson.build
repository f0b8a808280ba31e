# Every build compiles the targets. Only the one that `run` configures links them with libFuzzer.
has_fuzzer = '-fsanitize=fuzzer-no-link' in get_option('c_args')

foreach name, sources : {'frame': ['frame.c'], 'connection': ['client.c', 'connection.c', 'stage.c']}
  target = static_library('fuzz-' + name, sources, dependencies: unit_needs)
  if has_fuzzer
    executable(
      'fuzz-' + name,
      link_whole: target,
      link_with: unit_support,
      link_args: '-fsanitize=fuzzer',
      dependencies: unit_needs,
    )
  endif
endforeach
