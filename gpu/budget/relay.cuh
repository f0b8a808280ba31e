/* Follows one chain quickly. A step is mostly waiting for memory, so a block's warps take the cuts
 * in turn, and each reads ahead to where it expects its next one while the others have theirs. */
#pragma once

#include <cooperative_groups.h>
#include <cooperative_groups/scan.h>

#include "gpu/budget/walk.cuh"

namespace cg = cooperative_groups;

constexpr int RUNNERS = BUDGET_THREADS / WARP;
constexpr int VIEW_GROUPS = 2;
static_assert(BUDGET_GROUP == WARP * WARP, "a group has a row of items for each lane");

/* What a runner hands to the next. */
struct baton {
    budget_hop way;
    uint64_t base;    /* the running weight before the open chunk */
    uint32_t retired; /* runners that know that the relay is over */
};

/* A warp with a view of a few groups. The segment has no faults. */
template <class value> struct runner {
    using wide = decltype(value() + 0U);

    const walker &block;
    const value *values;
    uint32_t group_count; /* that it may look at */
    cg::thread_block_tile<WARP> warp;

    uint32_t first;                   /* item in view */
    uint64_t low, high;               /* the running weights at the view's ends */
    uint64_t before_row[VIEW_GROUPS]; /* and before the lane's row of each group */

    /* The lane's item in each of COUNT rows. No read waits for the one before it. */
    template <int COUNT>
    __device__ __forceinline__ void weigh(uint32_t row, wide (&weights)[COUNT]) const {
        uint32_t item = first + row * WARP + warp.thread_rank();
        const value *starts = values + item, *ends = starts + block.rule.has_offsets;
        __builtin_assume(__isGlobal(starts));
#pragma unroll
        for (int i = 0; i < COUNT; i++)
            weights[i] = ends[i * WARP];
        if (block.rule.has_offsets)
#pragma unroll
            for (int i = 0; i < COUNT; i++)
                weights[i] -= starts[i * WARP];
        if (block.rule.packs_active)
#pragma unroll
            for (int i = 0; i < COUNT; i++)
                weights[i] *= (block.in.flags + item)[i * WARP];
    }

    /* Given each lane's share of ROWS rows, returns the whole weight of the lane's own. In each
     * round a lane trades half of its rows for its partner's share of the others. */
    template <int ROWS = WARP, class sum>
    __device__ __forceinline__ uint64_t sum_rows(const sum *shares) const {
        if constexpr (ROWS == 1) {
            return shares[0];
        } else {
            constexpr int HALF = ROWS / 2;
            bool is_upper = warp.thread_rank() & HALF;
            uint64_t kept[HALF];
#pragma unroll
            for (int i = 0; i < HALF; i++) {
                sum lower = shares[i], upper = shares[HALF + i];
                kept[i] = uint64_t{is_upper ? upper : lower} +
                          warp.shfl_xor(is_upper ? lower : upper, HALF);
            }
            return sum_rows<HALF>(kept);
        }
    }

    /* Centres the view on a running weight. */
    __device__ __forceinline__ void look_at(uint64_t limit) {
        uint32_t group = block.group_over<WARP>(limit, group_count);
        bool is_early =
            limit - block.before_group(group).weight < block.before_group(group + 1).weight - limit;
        group =
            min(group - min(group, (VIEW_GROUPS - 1 + is_early) / 2), group_count - VIEW_GROUPS);
        first = group * BUDGET_GROUP;
        low = block.before_group(group).weight;
        high = block.before_group(group + VIEW_GROUPS).weight;
        wide weights[VIEW_GROUPS * WARP];
        weigh(0, weights);
#pragma unroll
        for (int i = 0; i < VIEW_GROUPS; i++)
            before_row[i] = block.before_group(group + i).weight +
                            cg::exclusive_scan(warp, sum_rows(weights + i * WARP));
    }

    /* Closes the open chunk, whose `limit` is in view. */
    __device__ __forceinline__ baton cut(budget_hop way, uint64_t limit) const {
        uint32_t row = 0;
        uint64_t before = 0;
#pragma unroll
        for (int i = 0; i < VIEW_GROUPS; i++) {
            uint32_t passed = __popc(warp.ballot(before_row[i] <= limit));
            row = passed ? i * WARP + passed - 1 : row;
            before = passed ? before_row[i] : before;
        }
        wide own[1];
        weigh(row, own);
        uint64_t after = warp.shfl(before, row % WARP) + cg::inclusive_scan(warp, uint64_t{own[0]});
        uint32_t lane = min(__popc(warp.ballot(after <= limit)), WARP - 1);
        uint32_t item = first + row * WARP + lane;
        bool is_oversize = item <= way.exit;
        return {{is_oversize ? way.exit + 1 : item, way.count + 1},
                warp.shfl(is_oversize ? after : after - own[0], lane)};
    }
};

/* A runner and the one before it wait for each other here. Barrier 0 is the block's. */
__device__ inline void meet_for_baton(uint32_t runner) {
    __barrier_sync_count(runner + 1, 2 * WARP);
}

/* One warp's part in the relay, which keeps to the first `group_count` groups. A runner that has
 * guessed wrong keeps the baton while it looks again. */
template <class value, class OnStep>
__device__ __forceinline__ void run_relay(const walker &block, uint32_t group_count,
                                          uint64_t carried, baton *batons, OnStep on_step) {
    uint32_t number = threadIdx.x / WARP, next = (number + 1) % RUNNERS;
    runner<value> runner = {block, (const value *)block.in.data, group_count,
                            cg::tiled_partition<WARP>(cg::this_thread_block())};
    auto hand_on = [&](baton baton) {
        if (runner.warp.thread_rank() == 0)
            batons[next] = baton;
        meet_for_baton(next);
    };
    uint64_t budget = block.rule.budget, end = block.before_group(group_count).weight;
    /* Any two chunks outweigh the budget, unless the client rewrites its input. */
    uint32_t most = 2 * min_u64(end / budget + 2, block.length);
    if (next == 0)
        hand_on({{0, 0}, -carried});
    uint64_t limit = (number + 1) * budget - carried;
    for (bool has_baton = false;;) {
        runner.look_at(limit);
        if (!has_baton)
            meet_for_baton(number);
        baton from = batons[number];
        limit = from.base + budget;
        if (limit >= end || from.way.count >= most || from.way.exit >= group_count * BUDGET_GROUP) {
            if (++from.retired < RUNNERS)
                hand_on(from);
            return;
        }
        has_baton = limit < runner.low || limit >= runner.high;
        if (has_baton)
            continue;
        hand_on(runner.cut(from.way, limit));
        /* Reading it back keeps the compiler from doing what follows while the others wait. */
        baton to = batons[next];
        on_step(from.way, to.way);
        /* A guess: the others' chunks will weigh what those so far have. */
        double mean = (double)(to.base + carried) / to.way.count;
        limit = to.base + __double2ull_rz((RUNNERS - 1) * mean) + budget;
    }
}

/* Returns the way from the segment's start to a chunk that reaches its last group. The runner that
 * closes a chunk calls `on_step(from, to)`. */
template <class OnStep>
__device__ __forceinline__ budget_hop relay(const walker &block, uint64_t carried, OnStep on_step) {
    __shared__ baton batons[RUNNERS];
    uint32_t group_count = block.group_count - 1;
    if (group_count < VIEW_GROUPS)
        return {0, 0};
    /* With no faults no value is negative, so the unsigned types serve for all. */
    switch (block.rule.dtype) {
    case DTYPE_I8:
    case DTYPE_U8:
        run_relay<uint8_t>(block, group_count, carried, batons, on_step);
        break;
    case DTYPE_I16:
    case DTYPE_U16:
        run_relay<uint16_t>(block, group_count, carried, batons, on_step);
        break;
    case DTYPE_I32:
    case DTYPE_U32:
        run_relay<uint32_t>(block, group_count, carried, batons, on_step);
        break;
    default:
        run_relay<uint64_t>(block, group_count, carried, batons, on_step);
    }
    __syncthreads();
    return batons[0].way;
}
