/* The CPU's fast path, over a span of starts that fits its cache. */
#pragma once

#include "gpu/cpu/isa.h"
#include "gpu/window/rule.h"

struct window_span {
    const struct recipe *recipe;
    const struct segment *segment;
    uint64_t first; /* the first start */
    uint32_t count; /* at most window_span_limit */
    double *scratch;
    uint64_t *marks, *ties; /* a bit for each start; up to two words past `count` are garbage */
};

/* Long enough that the window beyond its last start adds at most half. */
static inline uint32_t window_span_limit(uint64_t window) {
    return (uint32_t)max_u64(2048, round_up(2 * window, 128));
}

/* The scratch memory is a matrix with a column for each run, so that a vector holds the same
 * sample of neighbouring runs. Rows are an odd number of cache lines, to spread over the cache. */
static inline uint64_t window_span_stride(uint64_t window) {
    return (round_up((window_span_limit(window) + window) / RUN + 32, 8) | 8);
}

/* The samples, the one before each run, its largest jump, and three sets of moments. */
enum {
    WINDOW_SPAN_ROWS = RUN + 2 + 12
};

/* Returns whether there are ties. */
typedef bool window_span_marker(const struct window_span *span);
window_span_marker ISA_COPIES(window_mark_span);
