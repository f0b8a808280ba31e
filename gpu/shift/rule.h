/* The rule, part three: each position gets a claim, and is cut if none nearby is better.
 *
 * Both back ends work out the claims of a span of positions at a time. They load its samples with
 * a margin, and double the windows of all of them in step. */
#pragma once

#include "gpu/shift/score.h"
#include "gpu/tile.h"

/* The larger is the better: a gap's edge, then a candidate at a smaller window, then a stronger
 * one. A position that is none of these has 0. */
typedef uint32_t claim;

enum {
    GAP_LENGTH = 8,
    CLAIM_STRENGTH_BITS = 28,
    /* The upper bits say how often to halve this for the window. For a gap's edge that gives 0. */
    CLAIM_WINDOW = 2 * SHIFT_WINDOW_LIMIT,
};

HOST_DEVICE claim claim_at_window(struct surroundings around, const double *y, int window,
                                  double threshold, struct screen screen) {
    double strength;
    if (!shift_is_candidate(around, y, window, threshold, screen, &strength))
        return 0;
    claim rank = 0;
    while (CLAIM_WINDOW >> rank > window)
        rank++;
    return rank << CLAIM_STRENGTH_BITS | (coarsen(greater(strength, 1)) - coarsen(1));
}

/* Whether a candidate at a smaller window lies less than half a window away, which rules a position
 * out. `candidates` has a bit for each sample of a span. The chain of such dependences never leaves
 * the position's own windows, since each link is half as long as the last. */
HOST_DEVICE bool is_overshadowed(const uint32_t *candidates, int at, int window) {
    uint32_t first = (uint32_t)(at - window / 2 + 1);
    uint32_t last = (uint32_t)(at + window / 2 - 1);
    uint32_t found = candidates[first / 32] >> first % 32 << first % 32;
    for (uint32_t word = first / 32; word < last / 32;) {
        if (found)
            return true;
        found = candidates[++word];
    }
    return found << (31 - last % 32) != 0;
}

/* `x` is element number `element`. What lies beyond the input is missing, but makes no gap. */
HOST_DEVICE claim claim_of_gap(const double *x, const struct segment *in, uint64_t element) {
    bool opens = isnan(x[0]);
    if (opens == (bool)isnan(x[-1]) ||
        (opens ? element + GAP_LENGTH > in->limit : element < GAP_LENGTH))
        return 0;
    for (int k = 0; k < GAP_LENGTH; k++)
        if (!isnan(x[opens ? k : -1 - k]))
            return 0;
    return UINT32_MAX;
}

struct range {
    int from, to;
};

/* The positions whose claims bear on a segment's cuts, counted from its `begin`. Only a tile's
 * first and last segments reach beyond themselves, so the claims lie in the order of the tile's
 * positions, with a margin at both ends. */
HOST_DEVICE struct range claim_range_of(const struct segment *in, int max_window) {
    struct range range = {
        -(int)min_u64(in->begin, (uint64_t)max_window),
        (int)min_u64(in->limit - in->begin, segment_length(in) + (uint64_t)max_window)};
    return range;
}

HOST_DEVICE uint64_t claim_bytes(uint64_t positions, uint64_t max_window) {
    return (positions + 2 * max_window) * sizeof(claim);
}

/* Whether the element at `offset` in its segment is the last of a chunk: the input ends there, or
 * the next position's claim wins. Of equal claims the first does. `claims` is at offset 0. */
HOST_DEVICE bool shift_ends_chunk(const claim *claims, struct range range, int offset) {
    int at = offset + 1;
    if (at == range.to)
        return true;
    claim own = claims[at];
    if (!own)
        return false;
    int window = CLAIM_WINDOW >> (own >> CLAIM_STRENGTH_BITS);
    for (int k = 1; k < window; k++)
        if ((at - k >= range.from && claims[at - k] >= own) ||
            (at + k < range.to && claims[at + k] > own))
            return false;
    return true;
}

/* A span of `count` positions has count + 2 * max_window samples, and this many of them come before
 * its first position: a window, and the sample that the window's first step is from. */
HOST_DEVICE int span_lead(int max_window) {
    return max_window + 1;
}

/* Which of `count` samples exist, if the first is element `origin`; that may be negative. */
HOST_DEVICE struct range span_readable(const struct segment *in, int64_t origin, int count) {
    int64_t before = (int64_t)in->first - origin;
    struct range range = {before > 0 ? (int)before : 0,
                          (int)min_u64(in->limit - (uint64_t)origin, (uint64_t)count)};
    return range;
}
