# Two daemons in which the linker diverts these calls to wrappers that can fail them.
variants = {
  'allocations': [
    'BIO_meth_new',
    'BIO_new',
    'CRYPTO_malloc',
    'EVP_MD_CTX_new',
    'EVP_MD_fetch',
    'MHD_create_response_from_buffer',
    'MHD_start_daemon',
    'SSL_CTX_new',
    'SSL_new',
    'calloc',
    'malloc',
    'mmap64',
    'msgpack_unpack_next',
    'open_memstream',
    'pthread_create',
  ],
}
if have_cuda
  variants += {
    'cuda': [
      'cudaDeviceGetAttribute',
      'cudaDriverGetVersion',
      'cudaFree',
      'cudaFreeHost',
      'cudaFuncGetAttributes',
      'cudaFuncSetAttribute',
      'cudaGetDeviceCount',
      'cudaGetDeviceProperties',
      'cudaGetDeviceProperties_v2',
      'cudaGetLastError',
      'cudaHostRegister',
      'cudaHostUnregister',
      'cudaMalloc',
      'cudaMallocHost',
      'cudaMemGetInfo',
      'cudaMemcpyAsync',
      'cudaMemsetAsync',
      'cudaSetDevice',
      'cudaStreamCreateWithPriority',
      'cudaStreamDestroy',
      'cudaStreamSynchronize',
    ],
  }
endif

foreach name, calls : variants
  executable(
    'gpuchunkd-failing-' + name,
    name + '.c',
    'switchboard.c',
    link_args: '-Wl,--wrap=' + ',--wrap='.join(calls + ['pipeline_mark']),
    link_with: unit_support,
    dependencies: unit_needs,
  )
endforeach
