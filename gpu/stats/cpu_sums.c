#include "gpu/stats/cpu_sums.h"

#include "gpu/cpu/vector.h"
#include "protocol/load.h"

enum {
    BLOCK = 512,
    STRANDS = 2,
    STEP = STRANDS * LANES
};

/* `x` has room for a step more. */
static struct summary summarise_block(double *x, uint32_t length) {
    uint32_t first = 0;
    while (first < length && !isfinite(x[first]))
        first++;
    if (first == length)
        return (struct summary){.missing = length};
    double pivot = x[first];
    for (int i = 0; i < STEP; i++)
        x[length + (uint32_t)i] = NAN;

    struct {
        doubles low, high, deviations, squares;
        lane_masks count;
    } strands[STRANDS];
    doubles pivots = broadcast(pivot);
    for (int s = 0; s < STRANDS; s++)
        strands[s] = (__typeof__(*strands)){.low = pivots, .high = pivots};
    for (uint32_t i = 0; i < length; i += STEP) {
        for (int s = 0; s < STRANDS; s++) {
            doubles raw = load_lanes(&x[i + (uint32_t)s * LANES]);
            lane_masks is_finite = magnitude(raw) < broadcast(INFINITY);
            doubles value =
                (doubles)(((lane_masks)raw & is_finite) | ((lane_masks)pivots & ~is_finite));
            doubles deviation = value * DEVIATION_SCALE - pivots * DEVIATION_SCALE;
            strands[s].low = least(strands[s].low, value);
            strands[s].high = greatest(strands[s].high, value);
            strands[s].deviations += deviation;
            strands[s].squares = multiply_add(deviation, deviation, strands[s].squares);
            strands[s].count -= is_finite;
        }
    }
    struct sums sums = {pivot, pivot, 0, 0, 0};
    for (uint32_t i = 0; i < min_u64(length, STEP); i++) {
        __typeof__(*strands) *strand = &strands[i / LANES];
        uint32_t lane = i % LANES;
        sums = sums_join(sums, (struct sums){strand->low[lane], strand->high[lane],
                                             strand->deviations[lane], strand->squares[lane],
                                             (uint32_t)strand->count[lane]});
    }
    return summary_of(sums, pivot, length);
}

struct summary ISA_NAME(stats_summarise)(enum dtype dtype, const struct segment *segment,
                                         uint64_t first, uint64_t limit) {
    struct summary summary = {0};
    for (; first < limit; first += BLOCK) {
        double block[BLOCK + STEP] __attribute__((aligned(64)));
        uint32_t length = (uint32_t)min_u64(BLOCK, limit - first);
        load_doubles(dtype, segment->data, first - segment->first, length, block);
        summary = summary_merge(summary, summarise_block(block, length));
    }
    return summary;
}
