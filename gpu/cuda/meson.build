# Finds the toolkit and defines have_cuda, cuda_runtime and compile_kernel. meson's own CUDA support
# would miss changes to headers and link the runtime as a shared library.
nvcc = find_program('nvcc', '/usr/local/cuda/bin/nvcc', required: get_option('cuda'))
have_cuda = nvcc.found()
cuda_runtime = declare_dependency()
if not have_cuda
  why = get_option('cuda').disabled() ? 'CUDA is disabled' : 'nvcc was not found'
  summary('GPU back end', 'none: this build is CPU-only (@0@)'.format(why))
  subdir_done()
endif

known = []
foreach name : run_command(nvcc, '--list-gpu-arch', check: true).stdout().split()
  known += name.split('_')[1].to_int()
endforeach
oldest = known[0]
foreach number : known
  oldest = number < oldest ? number : oldest
endforeach

architectures = get_option('cuda-arch')
nvidia_smi = find_program('nvidia-smi', required: false)
if architectures == ['all']
  architectures = []
  foreach number : known
    architectures += number.to_string()
  endforeach
elif architectures == [] and nvidia_smi.found()
  local = run_command(nvidia_smi, '--query-gpu=compute_cap', '--format=csv,noheader', check: false)
  foreach capability : local.returncode() == 0 ? local.stdout().split() : []
    number = capability.replace('.', '')
    if number not in architectures and number.to_int() in known
      architectures += number
    endif
  endforeach
endif
if architectures == []
  architectures = [oldest.to_string()]
endif

newest = 0
nvcc_flags = ['-std=c++17', '-O3', '-lineinfo', '--fmad=false', '-I' + meson.project_source_root()]
foreach number : architectures
  nvcc_flags += '-gencode=arch=compute_@0@,code=sm_@0@'.format(number)
  newest = number.to_int() > newest ? number.to_int() : newest
endforeach
# The driver compiles this for GPUs newer than the build.
nvcc_flags += '-gencode=arch=compute_@0@,code=compute_@0@'.format(newest)
nvcc_flags += '-Xcompiler=-fPIC,-fno-exceptions,-Wall'
if get_option('werror')
  nvcc_flags += '-Werror=all-warnings'
endif
compile_kernel = generator(
  nvcc,
  output: '@PLAINNAME@.o',
  depfile: '@PLAINNAME@.d',
  arguments: nvcc_flags + ['-MD', '-MF', '@DEPFILE@', '-c', '@INPUT@', '-o', '@OUTPUT@'],
)

real_nvcc = run_command('realpath', nvcc.full_path(), check: true).stdout().strip()
toolkit = import('fs').parent(import('fs').parent(real_nvcc))
cuda_runtime = declare_dependency(
  # Debian's toolkit is in /usr, whose headers need no flag.
  compile_args: ['-DHAVE_CUDA'] + (toolkit == '/usr' ? [] : ['-isystem', toolkit / 'include']),
  dependencies: [
    cc.find_library('cudart_static', dirs: [toolkit / 'lib64', toolkit / 'lib']),
    cc.find_library('rt'),
    libdl,
    threads,
  ],
  link_args: '-lstdc++',
)
summary('GPU back end', 'CUDA, for compute capability ' + ', '.join(architectures))
