/* The benchmark's own use of a GPU. */
#pragma once

#include <stdint.h>

#include "protocol/params.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Null if there is none, and then nothing else here may be called. */
const char *gpu_name(void);

/* In bytes a second. */
void gpu_measure(double *device_read, double *link);

void *gpu_allocate(uint64_t size, void *ipc_handle);
void gpu_copy(void *to, const void *from, uint64_t size);
void gpu_free(void *memory);

/* The peer: the seconds that a thread looping over each window takes, in single precision. */
double gpu_time_direct_kernel(const float *device_samples, uint64_t length, uint32_t window);

/* The peer of `budget`: the seconds that CUB, which torch.cumsum calls, takes for running totals.
 */
double gpu_time_running_totals(const uint32_t *device_weights, uint64_t length);

/* The direct loop as the rule defines it. The samples may be on the host or on the device. */
void gpu_find_flags(const struct recipe *recipe, const void *samples, uint64_t length,
                    uint64_t *flags);

#ifdef __cplusplus
}
#endif
