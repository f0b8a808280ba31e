/* gpu.h in a build without CUDA. */
#include <stdlib.h>

#include "tests/bench/gpu.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters,readability-non-const-parameter) */

const char *gpu_name(void) {
    return NULL;
}

void gpu_measure(double *device_read, double *link) {
    abort();
}

void *gpu_allocate(uint64_t size, void *ipc_handle) {
    abort();
}

void gpu_copy(void *to, const void *from, uint64_t size) {
    abort();
}

void gpu_free(void *memory) {
    abort();
}

double gpu_time_direct_kernel(const float *device_samples, uint64_t length, uint32_t window) {
    abort();
}

double gpu_time_running_totals(const uint32_t *device_weights, uint64_t length) {
    abort();
}

void gpu_find_flags(const struct recipe *recipe, const void *samples, uint64_t length,
                    uint64_t *flags) {
    abort();
}

/* NOLINTEND(misc-unused-parameters,readability-non-const-parameter) */
