/* A block follows chains of chunks through a segment, holding one group's running sums at a time.
 * Every step moves forward whatever the sums are, so input that changes cannot make it hang. */
#pragma once

#include <cub/block/block_reduce.cuh>

#include "gpu/budget/items.cuh"

using lowest_reduce = cub::BlockReduce<uint64_t, BUDGET_THREADS>;

constexpr int THREAD_ITEMS = BUDGET_GROUP / BUDGET_THREADS;

struct walk_memory {
    /* Of the segment's items before each of the group's, and before its end. */
    uint64_t weight[BUDGET_GROUP + 1];
    uint32_t active[BUDGET_GROUP + 1];
    block_scan<uint64_t>::TempStorage weight_scan;
    block_scan<uint32_t>::TempStorage active_scan;
    lowest_reduce::TempStorage reduce;
    uint64_t lowest;
};

/* It is complete when a chunk starts at or past `stop`, or is the segment's last. */
struct chain {
    budget_hop hop;
    uint32_t stop;
    budget_sums base; /* the running sums before the open chunk */
};

/* All of a block's threads must call `group_over`, and whatever is not const, together. */
struct walker {
    const budget_rule &rule;
    segment in;
    const budget_sums *groups;
    walk_memory &memory;
    uint32_t length, group_count;
    budget_sums total;
    uint32_t held = UINT32_MAX;

    __device__ walker(const budget_launch &launch, const segment &in, uint32_t index,
                      walk_memory &memory)
        : rule(launch.rule), in(in), groups(groups_of(launch, in, index)), memory(memory),
          length(segment_length(&in)), group_count(divide_up(length, BUDGET_GROUP)),
          total(before_group(group_count)) {
    }

    __device__ budget_sums before_group(uint32_t group) const {
        return group > 0 ? groups[group - 1] : budget_sums{};
    }

    __device__ void hold(uint32_t group) {
        if (group == held)
            return;
        held = group;
        budget_sums before = before_group(group), own[THREAD_ITEMS];
        weigh_items(rule, in, group * BUDGET_GROUP + threadIdx.x * THREAD_ITEMS, 1, own);
        __syncthreads();
        accumulate(own, &budget_sums::weight, before, memory.weight_scan, memory.weight,
                   [](uint64_t a, uint64_t b) { return budget_add(a, b); });
        if (in.flags)
            accumulate(own, &budget_sums::active, before, memory.active_scan, memory.active,
                       [](uint32_t a, uint32_t b) { return a + b; });
        __syncthreads();
    }

    template <class value, class Storage, class Add>
    __device__ __forceinline__ static void
    accumulate(const budget_sums *own, uint64_t budget_sums::*field, budget_sums before,
               Storage &storage, value *running, Add add) {
        value sums[THREAD_ITEMS];
        for (int i = 0; i < THREAD_ITEMS; i++)
            sums[i] = own[i].*field;
        if (threadIdx.x == 0) {
            running[0] = before.*field;
            sums[0] = add(before.*field, sums[0]);
        }
        block_scan<value>(storage).InclusiveScan(sums, sums, add);
        for (int i = 0; i < THREAD_ITEMS; i++)
            running[threadIdx.x * THREAD_ITEMS + i + 1] = sums[i];
    }

    /* For an item of the group that is held, or for its end. */
    __device__ budget_sums before(uint32_t item) const {
        uint32_t index = item - held * BUDGET_GROUP;
        return {memory.weight[index], in.flags ? memory.active[index] : 0};
    }

    __device__ uint32_t held_end() const {
        return min(length, (held + 1) * BUDGET_GROUP);
    }

    /* The first of `count` groups that takes the running weight over `limit`, or else the last.
     * The block searches together, or a warp alone. */
    template <int THREADS = BUDGET_THREADS>
    __device__ uint32_t group_over(uint64_t limit, uint32_t count) const {
        uint32_t low = 0;
        while (count > 1) {
            uint32_t stride = (count + THREADS - 1) / THREADS;
            uint32_t passed = (threadIdx.x % THREADS + 1) * stride;
            bool fits = passed < count && groups[low + passed - 1].weight <= limit;
            passed = stride * (THREADS == WARP ? __popc(__ballot_sync(~0U, fits))
                                               : __syncthreads_count(fits));
            low += passed;
            count = min(stride, count - passed);
        }
        return low;
    }

    /* The same for the items of the group that is held, from `low` on. */
    __device__ uint32_t item_over(uint64_t limit, uint32_t low) const {
        for (uint32_t high = held_end() - 1; low < high;) {
            uint32_t middle = (low + high) / 2;
            if (before(middle + 1).weight > limit)
                high = middle;
            else
                low = middle + 1;
        }
        return low;
    }

    __device__ uint64_t lowest_in_block(uint64_t value) {
        value = lowest_reduce(memory.reduce).Reduce(value, [](uint64_t a, uint64_t b) {
            return min_u64(a, b);
        });
        if (threadIdx.x == 0)
            memory.lowest = value;
        __syncthreads();
        return memory.lowest;
    }

    /* From the chunk at an item of the group that is held, with `carried` in it already. */
    __device__ chain chain_from(uint32_t start, uint32_t stop, budget_sums carried) const {
        return {{start, 0}, stop, minus(before(start), carried)};
    }

    /* As far as the group that is held allows. Returns the running weight that the open chunk may
     * reach, or UINT64_MAX once the chain is complete. */
    template <class OnChunk>
    __device__ __forceinline__ uint64_t advance(chain &chain, OnChunk on_chunk) const {
        for (budget_hop &hop = chain.hop;;) {
            uint64_t limit = chain.base.weight + rule.budget;
            if (hop.exit >= chain.stop || limit >= total.weight)
                return UINT64_MAX;
            if (hop.exit + 1 >= held_end() || limit >= before(held_end()).weight)
                return limit;
            hop.exit = item_over(limit, max(hop.exit + 1, held * BUDGET_GROUP));
            on_chunk(hop.count++, hop.exit, minus(before(hop.exit), chain.base));
            chain.base = before(hop.exit);
        }
    }

    /* Takes what `advance` returned. False if there is nowhere to go. */
    __device__ bool move_to(uint64_t limit) {
        if (limit == UINT64_MAX || held + 1 == group_count)
            return false;
        bool is_near = before_group(held + 2).weight > limit;
        hold(is_near ? held + 1 : max(held + 1, group_over(limit, group_count)));
        return true;
    }

    /* Follows one chain. Calls `on_chunk(number, end, sums)` for each chunk that it leaves. */
    template <class OnChunk>
    __device__ budget_hop walk(uint32_t start, uint32_t stop, budget_sums carried,
                               OnChunk on_chunk) {
        hold(start / BUDGET_GROUP);
        chain chain = chain_from(start, stop, carried);
        while (move_to(advance(chain, on_chunk))) {
        }
        return chain.hop;
    }

    __device__ static budget_sums minus(budget_sums a, budget_sums b) {
        return {a.weight - b.weight, a.active - b.active};
    }
};
