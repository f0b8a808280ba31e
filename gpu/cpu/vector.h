/* Vectors of doubles, as wide as the instruction set being compiled for. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#if defined(__AVX512F__)
#include <immintrin.h>
#define LANES 8
#define X86(name) _mm512_##name
#elif defined(__AVX2__)
#include <immintrin.h>
#define LANES 4
#define X86(name) _mm256_##name
#elif defined(__SSE2__)
#include <emmintrin.h>
#define LANES 2
#define X86(name) _mm_##name
#else
#define LANES 2
#endif

typedef double doubles __attribute__((vector_size(8 * LANES)));
/* Comparing doubles gives all ones or all zeros in each lane. */
typedef int64_t lane_masks __attribute__((vector_size(8 * LANES)));

static inline doubles broadcast(double value) {
    return value - (doubles){0};
}

static inline doubles load_lanes(const double *from) {
    doubles lanes;
    memcpy(&lanes, from, sizeof lanes);
    return lanes;
}

static inline void store_lanes(double *to, doubles lanes) {
    memcpy(to, &lanes, sizeof lanes);
}

/* These two give `b` if either is NaN. */
static inline doubles least(doubles a, doubles b) {
#ifdef X86
    return X86(min_pd)(a, b);
#else
    return (doubles)(((lane_masks)a & (a < b)) | ((lane_masks)b & ~(a < b)));
#endif
}

static inline doubles greatest(doubles a, doubles b) {
#ifdef X86
    return X86(max_pd)(a, b);
#else
    return -least(-a, -b);
#endif
}

static inline doubles magnitude(doubles a) {
    return (doubles)((lane_masks)a & INT64_MAX);
}

/* Fused or not, whichever is faster: only for bounds that allow for both. */
static inline doubles multiply_add(doubles a, doubles b, doubles c) {
#ifdef __FMA__
    return X86(fmadd_pd)(a, b, c);
#else
    return a * b + c;
#endif
}

/* Of a comparison's result. */
static inline bool any_lane(lane_masks masks) {
#if LANES == 8
    return _mm512_movepi64_mask((__m512i)masks) != 0;
#elif defined(X86)
    return X86(movemask_pd)((doubles)masks) != 0;
#else
    return (masks[0] | masks[1]) != 0;
#endif
}

/* Copies a square of LANES by LANES doubles, turning its rows into columns. */
static inline void transpose(const double *from, uint64_t from_stride, double *to,
                             uint64_t to_stride) {
#if LANES == 2
    for (uint64_t row = 0; row < 2; row++)
        store_lanes(to + row * to_stride, (doubles){from[row], from[from_stride + row]});
#else
    /* Gathering pairs as they are loaded leaves one shuffle for each row. */
    for (uint64_t row = 0; row < LANES; row += 2) {
        doubles halves[2];
        for (uint64_t odd = 0; odd < 2; odd++) {
            const double *pair = from + odd * from_stride + row;
            __m256d low = _mm256_loadu2_m128d(pair + 2 * from_stride, pair);
#if LANES == 4
            halves[odd] = low;
#else
            __m256d high = _mm256_loadu2_m128d(pair + 6 * from_stride, pair + 4 * from_stride);
            halves[odd] = _mm512_insertf64x4(_mm512_castpd256_pd512(low), high, 1);
#endif
        }
        store_lanes(to + row * to_stride, X86(unpacklo_pd)(halves[0], halves[1]));
        store_lanes(to + (row + 1) * to_stride, X86(unpackhi_pd)(halves[0], halves[1]));
    }
#endif
}
