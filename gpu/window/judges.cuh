/* The two tests of the rule, in each precision. A judge sees a run's starts from last to first. */
#pragma once

#include <cmath>

#include "gpu/cuda/load.cuh"
#include "gpu/window/precision.cuh"

template <class real> struct judge;

template <class real>
typename precision<real>::variance_test variance_test_for(uint32_t window, uint32_t outer,
                                                          double threshold, double epsilon,
                                                          double smallest) {
    window_bounds bounds = window_bounds_for(window, threshold, epsilon / 2, smallest);
    return {(real)threshold,      (real)(1.0 / window),
            (real)(1.0 / outer),  (real)bounds.of_range_squared,
            (real)bounds.of_size, (real)bounds.of_pivot,
            (real)bounds.floor};
}

/* Single precision only brackets the jump test, and is sure of a start if the bracket agrees. */
template <> struct judge<float> {
    using math = precision<float>;

    struct constants {
        math::variance_test test;
        float threshold_below, threshold_above;
        float largest; /* from here on samples are inexact, or their squares may overflow */

        constants(dtype type, uint32_t window, uint32_t outer, double threshold)
            : test(variance_test_for<float>(window, outer, threshold, FLT_EPSILON, FLT_MIN)),
              threshold_below(nextafterf((float)(threshold * (1 - 2 * FLT_EPSILON)), 0)),
              threshold_above(nextafterf((float)(threshold * (1 + 2 * FLT_EPSILON)), 2)),
              largest(fminf(exact_float_limit(type), 0x1p50F)) {
        }
    };

    uint32_t marks = 0, possible = 0;
    bool is_out_of_range = false;

    /* Shifts in whether both are negative. A GPU's NaN is positive, and an underflow keeps its
     * sign, so this is exact where comparing a rounded product would not be. */
    static __device__ __forceinline__ uint32_t push(uint32_t bits, float a, float b) {
        return __funnelshift_l(__float_as_uint(a) & __float_as_uint(b), bits, 1);
    }

    static __device__ __forceinline__ bool may_jump(const constants &c, float jump, float range) {
        return signbit(fmaf(c.threshold_below, range, -jump));
    }

    __device__ __forceinline__ void see(const constants &c, math::pivot_terms terms,
                                        math::moments window, float jump) {
        float range = window.high - window.low;
        float margin = math::variance_margin(&c.test, terms, window);
        float doubt = math::variance_doubt(&c.test, terms, range);
        marks = push(marks, fmaf(c.threshold_above, range, -jump), doubt - margin);
        possible = push(possible, fmaf(c.threshold_below, range, -jump), -doubt - margin);
    }

    /* All samples that a group of starts has read. */
    __device__ __forceinline__ void see_extremes(const constants &c, float low, float high) {
        is_out_of_range |= low <= -c.largest || high >= c.largest;
    }

    __device__ __forceinline__ uint32_t undecided() const {
        return is_out_of_range ? ~0U : marks ^ possible;
    }
};

template <> struct judge<double> {
    using math = precision<double>;

    struct constants {
        math::variance_test test;
        uint32_t window;

        constants(dtype, uint32_t window, uint32_t outer, double threshold)
            : test(variance_test_for<double>(window, outer, threshold, DBL_EPSILON, DBL_MIN)),
              window(window) {
        }
    };

    uint32_t marks = 0, ties = 0;

    static __device__ __noinline__ verdict close_call(double low, double high, double sum,
                                                      uint32_t window) {
        return window_judge_extremes(low, high, sum, window);
    }

    static __device__ __forceinline__ bool may_jump(const constants &c, double jump, double range) {
        return jump > c.test.threshold * range;
    }

    __device__ __forceinline__ void see(const constants &c, math::pivot_terms terms,
                                        math::moments window, double jump) {
        double range = window.high - window.low;
        double margin = math::variance_margin(&c.test, terms, window);
        bool jumps = may_jump(c, jump, range);
        bool is_close = (fabs(margin) <= math::variance_doubt(&c.test, terms, range)) |
                        (range > OVERFLOWING_RANGE);
        verdict found = jumps & (margin > 0) ? VERDICT_YES : VERDICT_NO;
        if (jumps & is_close)
            found = close_call(window.low, window.high, window.sum, c.window);
        marks = 2 * marks + (found == VERDICT_YES);
        ties = 2 * ties + (found == VERDICT_TIE);
    }

    __device__ __forceinline__ void see_extremes(const constants &, double, double) {
    }

    __device__ __forceinline__ uint32_t undecided() const {
        return ties;
    }
};
