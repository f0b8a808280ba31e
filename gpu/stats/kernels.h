/* The launches for statistics. Spans and cuts together divide a tile into parts; one kernel
 * summarises each part, and another merges those of each chunk. */
#pragma once

#include <cuda_runtime_api.h>

#include "gpu/cuda/table.h"
#include "gpu/stats/summary.h"

#ifdef __cplusplus
extern "C" {
#endif

struct stats_launch {
    struct segment_table segments;
    enum dtype dtype;
    uint32_t span_count; /* of SUMMARY_LIMIT positions, as span_block_count has them */
    const uint32_t *cuts;
    uint32_t count;
    /* A part's index is its chunk's plus its span's, so those of a chunk are neighbours. */
    struct summary *parts;
    struct stats_results *results;
};

cudaError_t stats_launch_kernels(const struct stats_launch *launch, cudaStream_t stream);

#ifdef __cplusplus
}
#endif
