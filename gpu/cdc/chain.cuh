/* What walking and stitching share. Walks from different starts soon meet, and agree from there on.
 * So each span is walked from a guess, and the true chain is only followed until it meets those. */
#pragma once

#include "gpu/cdc/kernels.h"

constexpr int WALK_THREADS = 64;
constexpr int PASSES = 3;

/* One segment's cuts. */
struct chain {
    const cdc_launch &launch;
    const cdc_rule &rule;
    cdc_segment part;
    uint32_t position;
    uint32_t *cells;
    cdc_walk *walks;
    int32_t span, span_count;

    __device__ chain(const cdc_launch &launch, const cdc_rule &rule, const segment &whole,
                     uint32_t index)
        : launch(launch), rule(rule), part(cdc_segment_of(&whole, index)), position(whole.position),
          cells(launch.cells + position / rule.least + 2 * index),
          walks(launch.walks + position / launch.span + index), span(launch.span),
          span_count((max(part.last_cut, 0) + span - 1) / span) {
    }

    __device__ int32_t next(int32_t start, int32_t after, int32_t last) const {
        return next_cut(&rule, launch.maps, &part, start, max(start, after), last);
    }

    /* How many cells the cuts up to this one can take. */
    __device__ int32_t cells_to(int32_t cut) const {
        return (max(cut, 0) + rule.least - 1) / rule.least;
    }

    __device__ bool has(int32_t cut) const {
        return cells[cells_to(cut) - 1] == position + cut;
    }

    __device__ void put(int32_t cut) const {
        cells[cells_to(cut) - 1] = position + cut;
    }
};

/* Threads index the gear table apart, which constant memory would serve one by one. */
static __device__ const cdc_rule &share_rule(const cdc_rule &rule) {
    __shared__ cdc_rule shared;
    for (uint32_t i = threadIdx.x; i < sizeof rule / sizeof(uint64_t); i += blockDim.x)
        ((uint64_t *)&shared)[i] = ((const uint64_t *)&rule)[i];
    __syncthreads();
    return shared;
}
