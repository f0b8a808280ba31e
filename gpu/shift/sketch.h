/* The rule, part one: from samples to sketches of windows. A window's sketch is the merge of its
 * halves', so it does not depend on where a tile begins. A missing sample is a NaN here. */
#pragma once

#include <math.h>
#include <stdbool.h>
#include <string.h>

#include "protocol/util.h"

enum {
    SPIKE_REACH = 4
};

/* These two give `b` if either is NaN. */
HOST_DEVICE double lesser(double a, double b) {
    return a < b ? a : b;
}

HOST_DEVICE double greater(double a, double b) {
    return a > b ? a : b;
}

HOST_DEVICE double finite_or_missing(double sample) {
    return fabs(sample) < INFINITY ? sample : NAN;
}

struct extremes {
    double low, high;
};

/* Of the present ones among SPIKE_REACH samples. With none, they are infinitely far apart. */
HOST_DEVICE struct extremes extremes_of(const double *x) {
    struct extremes of = {isnan(x[0]) ? INFINITY : x[0], isnan(x[0]) ? -INFINITY : x[0]};
    for (int k = 1; k < SPIKE_REACH; k++) {
        of.low = lesser(x[k], of.low);
        of.high = greater(x[k], of.high);
    }
    return of;
}

/* Pulls *x towards its neighbours if it lies far beyond all of them. */
HOST_DEVICE double shift_despike(const double *x) {
    struct extremes before = extremes_of(x - SPIKE_REACH);
    struct extremes after = extremes_of(x + 1);
    double slack = 2 * lesser(fabs(before.high - before.low), fabs(after.high - after.low));
    return greater(lesser(before.low, after.low) - slack,
                   lesser(greater(before.high, after.high) + slack, *x));
}

/* The upper half of a double. It has the range that squares need, and on a GPU the speed depends
 * on the size of a sketch. Those that are not negative compare as integers. */
typedef uint32_t coarse;

HOST_DEVICE coarse coarsen(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return (coarse)(bits >> 32);
}

HOST_DEVICE double widen(coarse value) {
    uint64_t bits = (uint64_t)value << 32;
    double wide;
    memcpy(&wide, &bits, sizeof wide);
    return wide;
}

/* Samples are multiplied by the power of two that keeps their squares in range. */
enum band {
    BAND_TINY,
    BAND_USUAL,
    BAND_HUGE
};

HOST_DEVICE double band_factor(uint32_t band) {
    return band == BAND_USUAL ? 1 : band == BAND_TINY ? 0x1p700 : 0x1p-700;
}

/* A step is a present sample minus the one before it, if that is present too. */
struct sketch {
    double mean;
    coarse scatter;   /* the sum of squared deviations from the mean */
    coarse roughness; /* the sum of squared steps */
    coarse quantum;   /* the least squared step that is not 0, or infinity */
    uint32_t census;  /* the present samples, the steps and the band */
};

enum {
    CENSUS_STEPS = 12,
    CENSUS_BAND = 24,
    CENSUS_MASK = (1 << CENSUS_STEPS) - 1,
};

HOST_DEVICE int sketch_count(struct sketch of) {
    return (int)(of.census & CENSUS_MASK);
}

HOST_DEVICE int sketch_steps(struct sketch of) {
    return (int)(of.census >> CENSUS_STEPS & CENSUS_MASK);
}

HOST_DEVICE uint32_t sketch_band(struct sketch of) {
    return of.census >> CENSUS_BAND;
}

HOST_DEVICE uint32_t band_of(double size) {
    return (uint32_t)(coarsen(size) >= coarsen(0x1p-350)) + (coarsen(size) >= coarsen(0x1p350));
}

/* Of one present sample with a step, both multiplied by the band's factor already. */
HOST_DEVICE struct sketch sketch_of_step(double from, double to, uint32_t band) {
    coarse square = coarsen((to - from) * (to - from));
    struct sketch one = {to, 0, square, square ? square : coarsen(INFINITY),
                         1 | 1U << CENSUS_STEPS | band << CENSUS_BAND};
    return one;
}

HOST_DEVICE struct sketch sketch_of_sample(double previous, double sample) {
    bool is_missing = isnan(sample);
    bool lacks_step = is_missing | (bool)isnan(previous);
    double to = is_missing ? 0 : sample;
    double from = lacks_step ? to : previous;
    uint32_t band = band_of(greater(fabs(from), fabs(to)));
    struct sketch one = sketch_of_step(from * band_factor(band), to * band_factor(band), band);
    one.census -= is_missing + (lacks_step ? 1U << CENSUS_STEPS : 0);
    return one;
}

/* `band` is the sketch's own or a higher one. */
HOST_DEVICE struct sketch sketch_in_band(struct sketch of, uint32_t band) {
    const double down = band_factor(BAND_HUGE);
    for (; sketch_band(of) < band; of.census += 1U << CENSUS_BAND) {
        of.mean *= down;
        of.scatter = coarsen(widen(of.scatter) * down * down);
        of.roughness = coarsen(widen(of.roughness) * down * down);
        of.quantum = coarsen(widen(of.quantum) * down * down);
    }
    return of;
}

/* Two adjacent windows in the same band. */
struct pair {
    struct sketch left, right;
    double left_count, right_count;
    double share; /* the right one's, of all samples */
};

HOST_DEVICE struct pair pair_in_band(struct sketch left, struct sketch right) {
    struct pair pair = {left, right, (double)sketch_count(left), (double)sketch_count(right), 0.5};
    if (sketch_count(left) != sketch_count(right))
        pair.share = pair.right_count / (pair.left_count + pair.right_count);
    return pair;
}

HOST_DEVICE struct pair pair_of(struct sketch left, struct sketch right) {
    uint32_t band = sketch_band(left.census > right.census ? left : right);
    return pair_in_band(sketch_in_band(left, band), sketch_in_band(right, band));
}

/* The usual case, which needs no division: both windows are full, or both empty. */
HOST_DEVICE bool pair_is_whole(struct sketch left, struct sketch right, int window) {
    return (left.census == right.census) & ((left.census & (uint32_t)(window - 1)) == 0);
}

HOST_DEVICE struct pair pair_if_whole(struct sketch left, struct sketch right, double window) {
    struct pair pair = {left, right, window, window, 0.5};
    return pair;
}

HOST_DEVICE double pair_rise(struct pair pair) {
    return pair.right.mean - pair.left.mean;
}

/* The scatter within the windows. */
HOST_DEVICE double pair_within(struct pair pair) {
    return widen(pair.left.scatter) + widen(pair.right.scatter);
}

/* The scatter between them is this times the rise squared. */
HOST_DEVICE double pair_weight(struct pair pair) {
    return pair.left_count * pair.share;
}

HOST_DEVICE double pair_between(struct pair pair) {
    return pair_rise(pair) * pair_rise(pair) * pair_weight(pair);
}

HOST_DEVICE struct sketch pair_merge(struct pair pair) {
    struct sketch both = {
        pair.left.mean + pair_rise(pair) * pair.share,
        coarsen(pair_within(pair) + pair_between(pair)),
        coarsen(widen(pair.left.roughness) + widen(pair.right.roughness)),
        pair.left.quantum < pair.right.quantum ? pair.left.quantum : pair.right.quantum,
        pair.left.census + (pair.right.census & ((1U << CENSUS_BAND) - 1)),
    };
    return both;
}
