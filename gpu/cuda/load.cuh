/* The GPU's load step: the one place that knows the twelve number types. */
#pragma once

#include <cuda_fp16.h>

#include "gpu/tile.h"

struct bfloat {
    uint16_t bits;
    __device__ explicit operator float() const {
        return __uint_as_float((uint32_t)bits << 16);
    }
};

/* A segment's elements from some point on, read as `real`. */
template <class real, class element> struct samples {
    const element *data;

    /* In the cheapest type that loses nothing on the way to double. */
    __device__ auto narrow(int64_t index) const {
        __builtin_assume(__isGlobal(data));
        element raw = data[index];
        if constexpr (sizeof(element) <= 2)
            return (float)raw;
        else
            return raw;
    }

    __device__ void prefetch(int64_t index) const {
        asm volatile("prefetch.global.L2 [%0];" ::"l"(data + index));
    }

    __device__ real operator[](int64_t index) const {
        return (real)narrow(index);
    }
};

/* Calls `use(samples)` with the elements from number `origin` on. Types wider than `real` are left
 * out, so a kernel in single precision must not be given them. */
template <class real, class Use>
__device__ __forceinline__ void with_samples(dtype type, const segment &in, uint64_t origin,
                                             Use use) {
    auto as = [&](auto element) {
        using element_type = decltype(element);
        if constexpr (sizeof element <= sizeof(real))
            use(samples<real, element_type>{(const element_type *)in.data + (origin - in.first)});
    };
    switch (type) {
    case DTYPE_I8:
        return as(int8_t());
    case DTYPE_U8:
        return as(uint8_t());
    case DTYPE_I16:
        return as(int16_t());
    case DTYPE_U16:
        return as(uint16_t());
    case DTYPE_I32:
        return as(int32_t());
    case DTYPE_U32:
        return as(uint32_t());
    case DTYPE_I64:
        return as(int64_t());
    case DTYPE_U64:
        return as(uint64_t());
    case DTYPE_F16:
        return as(__half());
    case DTYPE_BF16:
        return as(bfloat());
    case DTYPE_F32:
        return as(float());
    default:
        return as(double());
    }
}

/* Calls `use(values)` with a pointer of the integer type. As uint64_t, negative values wrap. */
template <class Use>
__device__ __forceinline__ void with_integers(dtype type, const void *data, Use use) {
    switch (type) {
    case DTYPE_I8:
        return use((const int8_t *)data);
    case DTYPE_U8:
        return use((const uint8_t *)data);
    case DTYPE_I16:
        return use((const int16_t *)data);
    case DTYPE_U16:
        return use((const uint16_t *)data);
    case DTYPE_I32:
        return use((const int32_t *)data);
    case DTYPE_U32:
        return use((const uint32_t *)data);
    default:
        return use((const uint64_t *)data);
    }
}

/* Below this magnitude, a sample read as float is exact. */
inline float exact_float_limit(dtype type) {
    return type == DTYPE_I32 || type == DTYPE_U32 ? 0x1p24F : INFINITY;
}
