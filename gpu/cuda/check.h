/* The one boundary between CUDA's errors and ours. */
#pragma once

#include <cuda_runtime_api.h>

#include "protocol/error.h"

/* Out of memory is ERROR_NO_MEMORY; anything else is the device's failure. */
bool cuda_check(cudaError_t status, const char *doing, struct error *error);

/* Whether cuda_check has seen a sticky error. */
bool cuda_is_lost(void);
