#include "gpu/cuda/probe.h"

/* Every kernel is compiled for the same GPUs as this one. */
static __global__ void probe() {
}

cudaError_t cuda_find_code(void) {
    cudaFuncAttributes attributes;
    return cudaFuncGetAttributes(&attributes, probe);
}
