bench_sources = files(
  'main.c',
  'row_memory.c',
  'rows_cpu.c',
  'rows_device.c',
  'rows_host.c',
  'rows_small.c',
  'service.c',
  'sockets.c',
  'task.c',
)
bench_sources += have_cuda ? compile_kernel.process('gpu.cu') : files('no_gpu.c')

executable(
  'gpuchunk-benchmark',
  bench_sources,
  c_args: '-DPEER_SCRIPT="tests/bench/peer.py"',
  link_with: window_oracle,
  dependencies: [gpuchunk_dep, protocol, cuda_runtime, dependency('openmp', required: false)],
)
