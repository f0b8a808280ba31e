/* Reads and sums a segment's items on the GPU. */
#pragma once

#include <cub/block/block_scan.cuh>

#include "gpu/budget/kernels.h"
#include "gpu/cuda/load.cuh"
#include "gpu/cuda/warp.cuh"

struct add_sums {
    __device__ budget_sums operator()(budget_sums a, budget_sums b) const {
        return {budget_add(a.weight, b.weight), a.active + b.active};
    }
};

template <class value>
using block_scan = cub::BlockScan<value, BUDGET_THREADS, cub::BLOCK_SCAN_WARP_SCANS>;

template <class value>
__device__ __forceinline__ budget_item item_at(const value *values, const uint8_t *flags,
                                               bool has_offsets, uint32_t index) {
    __builtin_assume(__isGlobal(values));
    return {has_offsets ? (uint64_t)values[index] : 0, (uint64_t)values[index + has_offsets],
            flags ? flags[index] : (uint8_t)0};
}

/* Reads COUNT items that are `step` apart, all at once. Those past the segment weigh nothing. */
template <int COUNT>
__device__ __forceinline__ void weigh_items(const budget_rule &rule, const segment &in,
                                            uint32_t first, uint32_t step,
                                            budget_sums (&sums)[COUNT]) {
    uint32_t length = segment_length(&in);
    budget_item items[COUNT];
    with_integers(rule.dtype, in.data, [&](auto values) {
#pragma unroll
        for (int i = 0; i < COUNT; i++)
            items[i] =
                item_at(values, in.flags, rule.has_offsets, min(first + i * step, length - 1));
    });
#pragma unroll
    for (int i = 0; i < COUNT; i++)
        sums[i] = first + i * step < length
                      ? budget_sums{budget_weigh(rule, items[i]), items[i].flag}
                      : budget_sums{};
}

__device__ inline budget_sums *groups_of(const budget_launch &launch, const segment &in,
                                         uint32_t index) {
    return launch.groups + in.position / BUDGET_GROUP + index;
}
