/* The one pass over all of the input: running sums, group by group. */
#include <cub/block/block_load.cuh>
#include <cub/block/block_store.cuh>
#include <cub/warp/warp_reduce.cuh>

#include "gpu/budget/items.cuh"

namespace {

constexpr int WARPS = BUDGET_THREADS / WARP;
constexpr int AT_ONCE = 8;

/* A lane's share of a whole group of weights with no flags: the usual case needs few steps. */
template <class value>
__device__ budget_sums sum_plain(const budget_rule &rule, const value *values) {
    __builtin_assume(__isGlobal(values));
    std::make_unsigned_t<value> heaviest = 0;
    uint64_t sum = 0;
#pragma unroll
    for (int i = 0; i < BUDGET_GROUP; i += WARP) {
        std::make_unsigned_t<value> weight = values[i];
        heaviest = weight > heaviest ? weight : heaviest;
        sum = sizeof weight < sizeof sum ? sum + weight : budget_add(sum, weight);
    }
    bool is_faulty = budget_weigh(rule, {0, (uint64_t)(value)heaviest, 0}) == BUDGET_FAULTY;
    return {is_faulty ? BUDGET_FAULTY : sum, 0};
}

/* A warp for each group. */
__global__ void __launch_bounds__(BUDGET_THREADS) sum_groups(budget_launch launch) {
    using reduce = cub::WarpReduce<budget_sums>;
    __shared__ reduce::TempStorage storage[WARPS];
    uint32_t warp = threadIdx.x / WARP, lane = threadIdx.x % WARP;
    uint32_t group = blockIdx.x * WARPS + warp;
    uint32_t first;
    segment in = segment_of_block(launch.segments, group, BUDGET_GROUP, first);
    if (first >= segment_length(&in))
        return;
    budget_sums sum = {};
    if (!in.flags && !launch.rule.has_offsets && first + BUDGET_GROUP <= segment_length(&in)) {
        with_integers(launch.rule.dtype, in.data,
                      [&](auto values) { sum = sum_plain(launch.rule, values + first + lane); });
    } else {
#pragma unroll 1
        for (int done = 0; done < BUDGET_GROUP; done += AT_ONCE * WARP) {
            budget_sums items[AT_ONCE];
            weigh_items(launch.rule, in, first + done + lane, WARP, items);
            for (budget_sums item : items)
                sum = add_sums()(sum, item);
        }
    }
    sum = reduce(storage[warp]).Reduce(sum, add_sums());
    if (lane == 0)
        launch.groups[group] = sum;
}

/* A block for each segment. */
__global__ void __launch_bounds__(BUDGET_THREADS) scan_groups(budget_launch launch) {
    using sums_scan = block_scan<budget_sums>;
    using load =
        cub::BlockLoad<budget_sums, BUDGET_THREADS, AT_ONCE, cub::BLOCK_LOAD_WARP_TRANSPOSE>;
    using store =
        cub::BlockStore<budget_sums, BUDGET_THREADS, AT_ONCE, cub::BLOCK_STORE_WARP_TRANSPOSE>;
    __shared__ sums_scan::TempStorage storage;
    __shared__ union {
        load::TempStorage loading;
        store::TempStorage storing;
    } exchange;
    segment in = segment_number(launch.segments, blockIdx.x);
    budget_sums *groups = groups_of(launch, in, blockIdx.x);
    uint32_t count = divide_up(segment_length(&in), BUDGET_GROUP);
    budget_sums total = {};
    for (uint32_t done = 0; done < count; done += AT_ONCE * BUDGET_THREADS) {
        budget_sums own[AT_ONCE], round;
        load(exchange.loading).Load(groups + done, own, count - done, budget_sums{});
        sums_scan(storage).InclusiveScan(own, own, add_sums(), round);
        for (budget_sums &sums : own)
            sums = add_sums()(total, sums);
        store(exchange.storing).Store(groups + done, own, count - done);
        total = add_sums()(total, round);
        __syncthreads();
    }
    if (threadIdx.x == 0 && total.weight <= BUDGET_TOTAL_LIMIT)
        atomicAdd(launch.estimate,
                  (uint32_t)min_u64(segment_length(&in), total.weight / launch.rule.budget + 1));
}

} // namespace

cudaError_t budget_launch_sums(const budget_launch *launch, cudaStream_t stream) {
    sum_groups<<<divide_up(launch->group_count, WARPS), BUDGET_THREADS, 0, stream>>>(*launch);
    return cudaGetLastError();
}

cudaError_t budget_launch_scan(const budget_launch *launch, cudaStream_t stream) {
    scan_groups<<<launch->segments.count, BUDGET_THREADS, 0, stream>>>(*launch);
    return cudaGetLastError();
}
