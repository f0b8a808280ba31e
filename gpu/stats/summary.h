/* The statistics of a stretch of samples, and how stretches merge. Both back ends compile this. */
#pragma once

#include <math.h>

#include "protocol/util.h"

/* Deviations are scaled down by this, so that no sum of SUMMARY_LIMIT of them can overflow. */
#define DEVIATION_SCALE 0x1p-13
enum {
    SUMMARY_LIMIT = 2048
};

/* Of at most SUMMARY_LIMIT samples. Only the finite ones count. The pivot is one of those, so a
 * large offset cancels no digits. */
struct sums {
    double low, high, deviations, squares;
    uint32_t count;
};

/* Both have the same pivot. */
HOST_DEVICE struct sums sums_join(struct sums a, struct sums b) {
    struct sums both = {b.low < a.low ? b.low : a.low, b.high > a.high ? b.high : a.high,
                        a.deviations + b.deviations, a.squares + b.squares, a.count + b.count};
    return both;
}

/* All zero is that of no samples. */
struct summary {
    double low, high;
    double pivot, mean; /* the mean is a scaled deviation from the pivot */
    double squares;     /* of scaled deviations from the mean */
    uint64_t count, missing;
};

HOST_DEVICE struct summary summary_of(struct sums sums, double pivot, uint32_t length) {
    double mean = sums.count ? sums.deviations / sums.count : 0;
    struct summary summary = {
        sums.low,   sums.high,          pivot, mean, sums.squares - sums.deviations * mean,
        sums.count, length - sums.count};
    return summary;
}

HOST_DEVICE struct summary summary_merge(struct summary a, struct summary b) {
    uint64_t missing = a.missing + b.missing;
    if (a.count == 0) {
        a = b;
    } else if (b.count > 0) {
        double share = (double)b.count / (double)(a.count + b.count);
        double gap = (b.pivot * DEVIATION_SCALE - a.pivot * DEVIATION_SCALE) + (b.mean - a.mean);
        a.low = b.low < a.low ? b.low : a.low;
        a.high = b.high > a.high ? b.high : a.high;
        a.mean += gap * share;
        a.squares += b.squares + gap * gap * share * (double)a.count;
        a.count += b.count;
        /* The pivot follows the mean, or an outlier in its place would cost digits in each merge.
         */
        double pivot = fma(a.mean, 1 / DEVIATION_SCALE, a.pivot);
        if (isfinite(pivot)) {
            a.mean -= pivot * DEVIATION_SCALE - a.pivot * DEVIATION_SCALE;
            a.pivot = pivot;
        }
    }
    a.missing = missing;
    return a;
}

enum {
    STATS_COLUMNS = 5
};

/* A tile's results. Its first chunk may have begun earlier, and what follows its last cut goes on
 * later, so the join needs the summaries of those two. */
struct stats_results {
    struct summary first, open;
    /* Then the columns: min, max, mean, variance and missing. */
};

HOST_DEVICE uint64_t stats_results_size(uint64_t count) {
    return sizeof(struct stats_results) + count * STATS_COLUMNS * sizeof(double);
}

/* Stores the summary of chunk number `chunk` of `count`; number `count` is the open one. */
HOST_DEVICE void stats_store(struct stats_results *results, uint64_t count, uint64_t chunk,
                             struct summary summary) {
    if (chunk == count) {
        results->open = summary;
        return;
    }
    if (chunk == 0)
        results->first = summary;
    double *entry = (double *)(results + 1) + chunk;
    double mean = fma(summary.mean, 1 / DEVIATION_SCALE, summary.pivot);
    double variance = summary.squares / (double)summary.count / (DEVIATION_SCALE * DEVIATION_SCALE);
    entry[0] = summary.count ? summary.low : NAN;
    entry[count] = summary.count ? summary.high : NAN;
    entry[2 * count] = !summary.count        ? NAN
                       : mean < summary.low  ? summary.low
                       : mean > summary.high ? summary.high
                                             : mean;
    /* Here only an overflow makes a NaN. */
    entry[3 * count] = !summary.count       ? NAN
                       : variance >= 0      ? variance
                       : isfinite(variance) ? 0
                                            : INFINITY;
    ((uint64_t *)entry)[4 * count] = summary.missing;
}
