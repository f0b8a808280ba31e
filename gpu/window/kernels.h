/* The launches of `window`. Each tier passes what it cannot decide to the next: single precision,
 * double precision, the exact rule. */
#pragma once

#include <cuda_runtime_api.h>

#include "gpu/cuda/table.h"

#ifdef __cplusplus
extern "C" {
#endif

enum {
    /* The most starts that a block judges. */
    WINDOW_SINGLE_SPAN = 4096,
    WINDOW_DOUBLE_SPAN = 2048,
    /* The starts of a warp. A window is long if it has at least as many samples. */
    WINDOW_WARP_SPAN = 512,
    WINDOW_SUMMARY_SAMPLES = 256,
};

/* The moments of WINDOW_SUMMARY_SAMPLES samples, counted from a segment's `begin`. */
struct window_summary {
    double low, high, sum, squares, pivot;
};

struct window_backlog {
    uint32_t doubtful_spans, ties;
};

struct window_launch {
    struct segment_table segments;
    enum dtype dtype;
    uint32_t window;
    double threshold;
    uint16_t *marks;
    struct window_summary *summaries;
    struct window_backlog *backlog;
    uint32_t *doubtful_spans; /* the positions where they begin */
    uint32_t *ties;           /* the first `tie_limit` positions */
    uint32_t tie_limit;
};

/* The starts that a block judges, given the most that its precision allows. */
HOST_DEVICE uint32_t window_span(uint32_t window, uint32_t most) {
    return window < WINDOW_WARP_SPAN || window > most ? most : window - window % WINDOW_WARP_SPAN;
}

/* How many samples of each window, from the end of the span on, come from summaries. */
HOST_DEVICE uint32_t window_summarised(uint32_t window, uint32_t span) {
    return window > 3 * span ? window - span - window % WINDOW_SUMMARY_SAMPLES : 0;
}

cudaError_t window_launch_summaries(const struct window_launch *launch, const struct tile *tile,
                                    cudaStream_t stream);
/* For types of up to four bytes. */
cudaError_t window_launch_single(const struct window_launch *launch, uint32_t blocks,
                                 cudaStream_t stream);
/* With `doubtful_spans` set, a block for each of those; without, for each span of the tile. */
cudaError_t window_launch_double(const struct window_launch *launch, uint32_t blocks,
                                 cudaStream_t stream);
cudaError_t window_launch_ties(const struct window_launch *launch, uint32_t count,
                               cudaStream_t stream);

#ifdef __cplusplus
}
#endif
