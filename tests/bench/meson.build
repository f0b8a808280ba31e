bench_sources = files(
  'budget.c',
  'cdc.c',
  'main.c',
  'row_memory.c',
  'rows_cpu.c',
  'rows_host.c',
  'rows_small.c',
  'service.c',
  'shift.c',
  'sockets.c',
  'task.c',
  'window.c',
)
bench_sources += have_cuda ? compile_kernel.process('gpu.cu') : files('no_gpu.c')

executable(
  'gpuchunk-benchmark',
  bench_sources,
  link_with: [cdc_oracle, shift_oracle, window_oracle],
  dependencies: [gpuchunk_dep, protocol, cuda_runtime, dependency('openmp', required: false)],
)
