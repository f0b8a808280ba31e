#pragma once

#include <cuda_runtime_api.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Fails if this build has no code that the current GPU can run. */
cudaError_t cuda_find_code(void);

#ifdef __cplusplus
}
#endif
