/* Digests on the GPU. */
#pragma once

#include <cuda_runtime_api.h>

#include "gpu/cuda/table.h"
#include "gpu/digest/chunks.h"

#ifdef __cplusplus
extern "C" {
#endif

struct digest_launch {
    struct digest_spec spec;
    struct segment_table segments;
    struct chunk_list chunks;
    uint32_t leaves; /* as leaf_limit counts them */
    struct digest *scratch, *digests;
};

/* There is at least one chunk. */
cudaError_t digest_launch_all(const struct digest_launch *launch, uint32_t typical_length,
                              cudaStream_t stream);

#ifdef __cplusplus
}
#endif
