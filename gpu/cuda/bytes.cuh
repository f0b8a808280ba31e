/* Wide loads of bytes, which never stray from what may be read. */
#pragma once

#include <stdint.h>

struct readable {
    const uint8_t *first, *limit;
};

static __device__ __noinline__ uint4 load_edge(readable range, const uint8_t *at) {
    uint64_t halves[2] = {0, 0};
#pragma unroll
    for (int i = 0; i < 16; i++)
        if (at + i >= range.first && at + i < range.limit)
            halves[i / 8] |= (uint64_t)at[i] << i % 8 * 8;
    return make_uint4(halves[0], halves[0] >> 32, halves[1], halves[1] >> 32);
}

/* Loads 16 * COUNT bytes from an address aligned to 16. Those outside the range are zero. */
template <int COUNT>
__device__ inline void load_aligned(readable range, const uint8_t *at, uint32_t *words) {
    uint4 loaded[COUNT];
    if (at >= range.first && at + 16 * COUNT <= range.limit) {
#pragma unroll
        for (int i = 0; i < COUNT; i++)
            loaded[i] = __ldg((const uint4 *)at + i);
    } else {
#pragma unroll
        for (int i = 0; i < COUNT; i++) {
            const uint8_t *part = at + 16 * i;
            loaded[i] = part >= range.first && part + 16 <= range.limit ? __ldg((const uint4 *)part)
                                                                        : load_edge(range, part);
        }
    }
#pragma unroll
    for (int i = 0; i < COUNT; i++) {
        words[4 * i] = loaded[i].x;
        words[4 * i + 1] = loaded[i].y;
        words[4 * i + 2] = loaded[i].z;
        words[4 * i + 3] = loaded[i].w;
    }
}

__device__ inline readable readable_bytes(const void *data, uint64_t size) {
    return {(const uint8_t *)data, (const uint8_t *)data + size};
}
