/* Small arithmetic shared by every layer. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#ifdef __CUDACC__
#define HOST_DEVICE static __host__ __device__ __forceinline__
#else
#define HOST_DEVICE static inline
#endif

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

#define KIB ((uint64_t)1 << 10)
#define MIB ((uint64_t)1 << 20)
#define GIB ((uint64_t)1 << 30)

HOST_DEVICE uint64_t min_u64(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}

HOST_DEVICE uint64_t max_u64(uint64_t a, uint64_t b) {
    return a > b ? a : b;
}

HOST_DEVICE uint64_t divide_up(uint64_t value, uint64_t unit) {
    return (value + unit - 1) / unit;
}

HOST_DEVICE uint64_t round_up(uint64_t value, uint64_t unit) {
    return divide_up(value, unit) * unit;
}

HOST_DEVICE bool range_is_within(uint64_t start, uint64_t size, uint64_t extent) {
    return start <= extent && size <= extent - start;
}
