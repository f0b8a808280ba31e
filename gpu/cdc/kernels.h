/* Marking and selecting on the GPU. */
#pragma once

#include <cuda_runtime_api.h>

#include "gpu/cdc/rule.h"
#include "gpu/cuda/table.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A walk through one span of a segment, from a guess at where its first chunk starts. */
struct cdc_walk {
    int32_t entry;
    int32_t exits[2]; /* where its open chunk starts; passes take turns */
};

enum {
    CDC_HISTORY = 512
};

/* Stitching pauses, once at most, to let the whole GPU test a long row of guesses. */
struct cdc_pause {
    int32_t ring[CDC_HISTORY], count; /* the latest cuts */
    int32_t cycle;
    int32_t proven; /* so many of the guesses hold */
};

struct cdc_selection {
    bool is_paused; /* and then the rest means nothing */
    uint32_t count;
    int32_t open_start; /* of the last segment's open chunk */
};

struct cdc_launch {
    struct cdc_rule rule;
    struct mark_map maps[MASK_KINDS];
    struct segment_table segments;
    uint32_t positions;
    uint32_t span; /* a multiple of `rule.least` */
    struct cdc_walk *walks;
    struct cdc_pause *pause;
    /* Cuts are at least `rule.least` apart, so each has a cell of its own, found by division. A
     * cell holds the cut's tile position plus one, or 0. They are padded to a multiple of 4. */
    uint32_t *cells;
    uint32_t cell_count;
    uint32_t *list;
    uint32_t *host_list; /* these two are in pinned memory */
    struct cdc_selection *selection;
};

cudaError_t cdc_launch_scan(const struct cdc_launch *launch, cudaStream_t stream);
/* The cells must be zero. */
cudaError_t cdc_launch_walks(const struct cdc_launch *launch, cudaStream_t stream);
/* `start` is that of the first segment's first chunk. */
cudaError_t cdc_launch_selection(const struct cdc_launch *launch, int32_t start,
                                 cudaStream_t stream);
cudaError_t cdc_resume_selection(const struct cdc_launch *launch, cudaStream_t stream);
/* Those two end with this. */
cudaError_t cdc_launch_listing(const struct cdc_launch *launch, cudaStream_t stream);

#ifdef __cplusplus
}
#endif
