/* The exact rule, and how far a fast path may be from it. Both back ends compile this.
 *
 * A fast path splits the windows of RUN consecutive starts into a suffix of the run, a middle that
 * they all share, and a prefix of the run one window further on. So it gets each window's extremes
 * and moments in constant time. The extremes are exact, but the moments round differently from the
 * rule's, so where the variance test is too close to call, the rule itself decides.
 *
 * Where cuts are few, the moments of whole runs rule out most of them at once. */
#pragma once

#include <float.h>
#include <math.h>

#include "gpu/tile.h"

enum {
    RUN = 16
};

/* Starts can only share a middle if there are no more of them than the window has samples, so with
 * a short window a run is judged in several groups. */
HOST_DEVICE int window_group(uint32_t window) {
    return window >= RUN ? RUN : window >= 4 ? 4 : 1;
}

/* The whole runs in the middle that a run's windows share. */
HOST_DEVICE uint32_t window_middle_runs(uint32_t window) {
    return window >= RUN ? window / RUN - 1 : 0;
}

/* The runs that those windows reach into, the run itself included. */
HOST_DEVICE uint32_t window_outer_runs(uint32_t window) {
    return (window + 2 * RUN - 2) / RUN;
}

/* The variance test, by definition. The compilers are told to fuse nothing. */
#ifdef __CUDACC__
template <class Samples>
static __device__ bool
#else
typedef const double *Samples;
static inline bool
#endif
window_is_volatile(Samples x, uint32_t window, double threshold) {
    double sum = 0;
    for (uint32_t i = 0; i < window; i++)
        sum += x[i];
    double mean = sum / window;
    double squares = 0;
    for (uint32_t i = 0; i < window; i++)
        squares += (x[i] - mean) * (x[i] - mean);
    return squares / window > threshold * mean;
}

/* Fast paths read samples from here on as NaN, which flags nothing. That includes an input's last
 * sample, which by the rule is in no window. */
HOST_DEVICE uint64_t window_readable_limit(const struct segment *segment) {
    return segment->limit - 1;
}

/* The rule itself must only be asked about such starts, or it would read past the input. */
HOST_DEVICE bool window_fits(const struct segment *segment, uint64_t start, uint64_t window) {
    return start + window <= window_readable_limit(segment);
}

/* Past this range, the moments may have overflowed in double precision. */
#define OVERFLOWING_RANGE 0x1p500

enum verdict {
    VERDICT_NO,
    VERDICT_YES,
    VERDICT_TIE
};

/* Settles the close calls that the extremes alone decide. `sum` is NaN if the window holds one. */
HOST_DEVICE enum verdict window_judge_extremes(double low, double high, double sum,
                                               uint32_t window) {
    if (low == 0 && high == 0)
        return VERDICT_NO;
    /* Some sample is half the range from the mean, whatever that rounds to. */
    double least_variance = (high - low) * (high - low) * (0.125 / window);
    double largest = fmax(fabs(low), fabs(high));
    return !isnan(sum) && largest < 1e300 && least_variance > largest ? VERDICT_YES : VERDICT_TIE;
}

/* The fast variance test is off by less than
 *     of_range_squared * range^2 + of_size * (range + |pivot|) + (of_pivot * pivot)^2 + floor. */
struct window_bounds {
    double of_range_squared, of_size, of_pivot, floor;
};

/* For a fast path whose type has this unit roundoff and smallest normal number. */
HOST_DEVICE struct window_bounds window_bounds_for(uint32_t window, double threshold,
                                                   double roundoff, double smallest) {
    /* Every pivot lies in the window, so no deviation exceeds the range. A sample passes through
     * at most 47 serial additions and 20 merges, which cost under 400 roundoffs. The rule's own
     * two sums cost one each for every sample, and its error in the mean enters squared. */
    double relative = 512 * roundoff + window * DBL_EPSILON;
    struct window_bounds bounds = {relative, relative * threshold + smallest, window * DBL_EPSILON,
                                   smallest};
    return bounds;
}
