#include "gpu/cuda/check.h"

#include <stdatomic.h>

static atomic_bool is_lost;

/* CUDA repeats these for every later call. Numbers, since older toolkits lack some of the names. */
static bool is_sticky(int status) {
    return status == 226 || status == 700 || status == 702 || status == 710 ||
           (status >= 714 && status <= 719) || status == 721 || status == 810 || status == 911;
}

bool cuda_is_lost(void) {
    return is_lost;
}

bool cuda_check(cudaError_t status, const char *doing, struct error *error) {
    if (status == cudaSuccess)
        return true;
    if (is_sticky((int)status))
        is_lost = true;
    (void)cudaGetLastError(); /* or a later launch would report it again */
    return FAIL(error, status == cudaErrorMemoryAllocation ? ERROR_NO_MEMORY : ERROR_DEVICE_FAILED,
                "CUDA error %d while %s: %s", (int)status, doing, cudaGetErrorString(status));
}
