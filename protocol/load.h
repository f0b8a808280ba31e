/* The host's load step: the one place that knows the twelve number types. Inline, so that each
 * instruction set gets its own vectorised copy. */
#pragma once

#include <stdint.h>
#include <string.h>

#include "protocol/dtype.h"

static inline float float_from_bits(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline float from_bf16(uint16_t bits) {
    return float_from_bits((uint32_t)bits << 16);
}

static inline float from_f16(uint16_t bits) {
    uint32_t rest = bits & 0x7fffU;
    /* Rebias the exponent; infinities and NaNs need it all ones. */
    uint32_t widened = (rest << 13) + (rest >= 0x7c00 ? 224U << 23 : 112U << 23);
    float subnormal = (float)(int32_t)rest * 0x1p-24F;
    uint32_t subnormal_bits;
    memcpy(&subnormal_bits, &subnormal, sizeof subnormal_bits);
    uint32_t is_subnormal = -(uint32_t)(rest < 0x400);
    return float_from_bits((subnormal_bits & is_subnormal) | (widened & ~is_subnormal) |
                           (uint32_t)(bits & 0x8000U) << 16);
}

#define LOAD_AS(type, convert)                                                                     \
    for (uint64_t i = 0; i < count; i++) {                                                         \
        type raw;                                                                                  \
        memcpy(&raw, (const uint8_t *)data + (first + i) * sizeof raw, sizeof raw);                \
        out[i] = (__typeof__(*out))convert(raw);                                                   \
    }                                                                                              \
    break

#define LOAD_NARROW_INTEGERS                                                                       \
    case DTYPE_I8:                                                                                 \
        LOAD_AS(int8_t, );                                                                         \
    case DTYPE_U8:                                                                                 \
        LOAD_AS(uint8_t, );                                                                        \
    case DTYPE_I16:                                                                                \
        LOAD_AS(int16_t, );                                                                        \
    case DTYPE_U16:                                                                                \
        LOAD_AS(uint16_t, );                                                                       \
    case DTYPE_I32:                                                                                \
        LOAD_AS(int32_t, );                                                                        \
    case DTYPE_U32:                                                                                \
        LOAD_AS(uint32_t, )

/* Converts elements [first, first + count) of `data`, which need not be aligned. */
static inline void load_doubles(enum dtype dtype, const void *restrict data, uint64_t first,
                                uint64_t count, double *restrict out) {
    switch (dtype) {
        LOAD_NARROW_INTEGERS;
    case DTYPE_I64:
        LOAD_AS(int64_t, );
    case DTYPE_U64:
        LOAD_AS(uint64_t, );
    case DTYPE_F16:
        LOAD_AS(uint16_t, from_f16);
    case DTYPE_BF16:
        LOAD_AS(uint16_t, from_bf16);
    case DTYPE_F32:
        LOAD_AS(float, );
    default:
        LOAD_AS(double, );
    }
}

/* The same for the integer types. Negative values wrap. */
static inline void load_integers(enum dtype dtype, const void *restrict data, uint64_t first,
                                 uint64_t count, uint64_t *restrict out) {
    switch (dtype) {
        LOAD_NARROW_INTEGERS;
    default:
        LOAD_AS(uint64_t, );
    }
}
