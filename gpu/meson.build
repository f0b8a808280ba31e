gpu_sources = files(
  'budget/budget.c',
  'budget/cpu.c',
  'cdc/cpu.c',
  'cdc/cpu_scan.c',
  'cdc/format.c',
  'cpu/driver.c',
  'cpu/isa.c',
  'device.c',
  'digest/cpu.c',
  'fastcdc/fastcdc.c',
  'marks/select.c',
  'piece.c',
  'pipeline.c',
  'plan.c',
  'pool.c',
  'seat.c',
  'shift/cpu.c',
  'stages.c',
  'stats/cpu.c',
  'stats/stats.c',
  'tiler.c',
  'window/cpu.c',
  'window/cpu_ties.c',
  'xet/tree.c',
  'xet/xet.c',
)
vector_sources = files(
  'budget/cpu_sums.c',
  'digest/lanes.c',
  'shift/cpu_span.c',
  'stats/cpu_sums.c',
  'window/cpu_span.c',
)
cuda_host_sources = files(
  'budget/cuda.c',
  'cdc/cuda.c',
  'cuda/check.c',
  'cuda/driver.c',
  'cuda/import.c',
  'cuda/transfer.c',
  'marks/collect.c',
  'shift/cuda.c',
  'stats/cuda.c',
  'window/cuda.c',
)
kernel_sources = [
  'budget/chain.cu',
  'budget/sums.cu',
  'cdc/list.cu',
  'cdc/scan.cu',
  'cdc/stitch.cu',
  'cdc/walks.cu',
  'cuda/probe.cu',
  'digest/kernels.cu',
  'marks/kernels.cu',
  'shift/claims.cu',
  'shift/marks.cu',
  'stats/kernels.cu',
  'window/mark.cu',
  'window/summaries.cu',
  'window/ties.cu',
]

instruction_sets = {'baseline': []}
if host_machine.cpu_family() == 'x86_64'
  avx2 = ['-mavx2', '-mfma', '-mbmi2']
  instruction_sets += {
    'avx2': avx2,
    'avx512': avx2 + ['-mavx512f', '-mavx512dq', '-mavx512bw', '-mavx512vl'],
  }
endif
vector_libs = []
foreach name, flags : instruction_sets
  vector_libs += static_library(
    name,
    vector_sources,
    # No result changes if branches that might raise a floating-point flag become selections.
    c_args: flags + ['-DISA_SUFFIX=' + name, '-fno-trapping-math'],
    dependencies: protocol,
  )
endforeach

subdir('cuda')
if have_cuda
  gpu_sources += cuda_host_sources
  foreach source : kernel_sources
    gpu_sources += compile_kernel.process(source, preserve_path_from: meson.current_source_dir())
  endforeach
else
  gpu_sources += files('cuda/absent.c')
endif

gpu_needs = [protocol, threads, libm, libcrypto, cuda_runtime]
gpu_lib = static_library('gpu', gpu_sources, link_with: vector_libs, dependencies: gpu_needs)
gpu = declare_dependency(link_with: gpu_lib, dependencies: gpu_needs)
