/* moments.h for kernels, in either precision. */
#pragma once

#include "gpu/window/rule.h"

template <class real_type> struct precision {
    using real = real_type;

    /* With a NaN these give either operand. In double that is cheaper than fmin. */
    static __device__ __forceinline__ real least(real a, real b) {
        if constexpr (sizeof(real) == sizeof(float))
            return fminf(a, b);
        else
            return b < a ? b : a;
    }
    static __device__ __forceinline__ real greatest(real a, real b) {
        if constexpr (sizeof(real) == sizeof(float))
            return fmaxf(a, b);
        else
            return b > a ? b : a;
    }
    static __device__ __forceinline__ real magnitude(real a) {
        return fabs(a);
    }
    static __device__ __forceinline__ real multiply_add(real a, real b, real c) {
        return fma(a, b, c);
    }

#define MOMENTS_FUNCTION static __device__ __forceinline__
#include "gpu/window/moments.h"

    template <class Move> static __device__ __forceinline__ moments moved(moments own, Move move) {
        return {move(own.low), move(own.high), move(own.sum), move(own.squares)};
    }

    /* Joins the moments of each `LANES` neighbouring lanes, which have the same pivot. */
    template <int LANES> static __device__ __forceinline__ moments join_lanes(moments own) {
#pragma unroll
        for (int distance = 1; distance < LANES; distance *= 2)
            own = moments_join(
                own, moved(own, [=](real value) { return __shfl_xor_sync(~0U, value, distance); }));
        return own;
    }

    struct alignas(16) aligned_moments : moments {};
};
