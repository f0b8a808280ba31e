#include "gpu/cuda/check.h"

bool cuda_check(cudaError_t status, const char *doing, struct error *error) {
    if (status == cudaSuccess)
        return true;
    (void)cudaGetLastError(); /* or a later launch would report it again */
    return FAIL(error, status == cudaErrorMemoryAllocation ? ERROR_NO_MEMORY : ERROR_DEVICE_FAILED,
                "CUDA error %d while %s: %s", (int)status, doing, cudaGetErrorString(status));
}
