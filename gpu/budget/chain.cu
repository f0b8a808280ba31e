/* Finds the chain of chunks: tabulates every way through each stretch, follows the true one from
 * stretch to stretch, and lists its chunks. */
#include "gpu/budget/relay.cuh"

namespace {

constexpr uint32_t NOT_TABULATED = UINT32_MAX;

struct ignore_chunk {
    __device__ void operator()(uint32_t, uint32_t, budget_sums) const {
    }
};

/* Null for the first stretch of a later segment: its row may be another's, and its entry is known.
 */
__device__ budget_hop *table_row(const budget_launch &launch, const segment &in, uint32_t stretch) {
    if (stretch == 0 && in.position > 0)
        return nullptr;
    return launch.table + (in.position / launch.stretch + stretch) * launch.entries;
}

__device__ budget_sums carried_into(const budget_launch &launch, uint32_t index, uint32_t start) {
    return index == 0 && start == 0 ? budget_sums{launch.carry.weight, launch.carry.active}
                                    : budget_sums{};
}

/* A block for each group of each row. The chain can only enter a stretch within a budget of its
 * beginning. */
__global__ void __launch_bounds__(BUDGET_THREADS) tabulate(budget_launch launch) {
    __shared__ walk_memory memory;
    uint32_t index, position = blockIdx.x * launch.stretch;
    segment in = find_segment(
        launch.segments, [=](uint32_t start, uint32_t) { return start <= position; }, index);
    uint32_t stretch = blockIdx.x - in.position / launch.stretch;
    uint32_t begin = stretch * launch.stretch, first = begin + blockIdx.y * BUDGET_GROUP;
    budget_hop *row = table_row(launch, in, stretch);
    walker walker(launch, in, index, memory);
    if (!row || first >= walker.length || walker.total.weight > BUDGET_TOTAL_LIMIT)
        return;
    uint64_t reach = walker.before_group(begin / BUDGET_GROUP).weight + launch.rule.budget;
    budget_hop *hops = row + (first - begin) + threadIdx.x;
    for (int i = 0; i < THREAD_ITEMS; i++)
        hops[i * BUDGET_THREADS] = {0, NOT_TABULATED};
    if (walker.before_group(first / BUDGET_GROUP).weight > reach)
        return;
    walker.hold(first / BUDGET_GROUP);
    chain chains[THREAD_ITEMS];
#pragma unroll
    for (int i = 0; i < THREAD_ITEMS; i++) {
        uint32_t start = first + i * BUDGET_THREADS + threadIdx.x;
        bool is_possible = start < walker.length && walker.before(start).weight <= reach;
        chains[i] = walker.chain_from(start, is_possible ? begin + launch.stretch : 0, {});
    }
    /* The block moves with whichever chain is furthest behind. */
    uint64_t lowest;
    do {
        lowest = UINT64_MAX;
#pragma unroll
        for (chain &chain : chains)
            lowest = min_u64(lowest, walker.advance(chain, ignore_chunk()));
    } while (walker.move_to(walker.lowest_in_block(lowest)));
#pragma unroll
    for (int i = 0; i < THREAD_ITEMS; i++)
        if (chains[i].stop)
            hops[i * BUDGET_THREADS] = chains[i].hop;
}

__device__ budget_item read_item(const walker &walker, uint32_t index) {
    budget_item item;
    with_integers(walker.rule.dtype, walker.in.data, [&](auto values) {
        item = item_at(values, walker.in.flags, walker.rule.has_offsets, index);
    });
    return item;
}

__device__ budget_report report_fault(walker &walker, uint64_t allowed) {
    walker.hold(walker.group_over(allowed, walker.group_count));
    uint32_t item = walker.item_over(allowed, walker.held * BUDGET_GROUP);
    budget_report report = {};
    report.carry.has_failed = report.has_fault = true;
    report.faulty_index = walker.in.begin + item;
    report.faulty_item = read_item(walker, item);
    return report;
}

/* Returns the way to the segment's last chunk. */
template <bool IS_RELAYED>
__device__ __forceinline__ budget_hop follow(const budget_launch &launch, walker &walker,
                                             budget_leg *legs) {
    auto note_step = [&](budget_hop from, budget_hop to) {
        uint32_t left = from.exit / launch.stretch, entered = to.exit / launch.stretch;
        if (left != entered && threadIdx.x % WARP == 0)
            legs[left].to = legs[entered].from = to;
    };
    budget_hop way = {0, 0};
    if constexpr (IS_RELAYED)
        way = relay(walker, carried_into(launch, blockIdx.x, 0).weight, note_step);
    uint32_t stop;
    do {
        uint32_t stretch = way.exit / launch.stretch, entry = way.exit % launch.stretch;
        budget_sums carried = carried_into(launch, blockIdx.x, way.exit);
        /* The table knows nothing of what is carried, so that chunk is a hop of its own. */
        stop = carried.weight ? 1 : way.exit - entry + launch.stretch;
        const budget_hop *row = table_row(launch, walker.in, stretch);
        budget_hop hop = {0, NOT_TABULATED};
        if (row && entry < launch.entries && !carried.weight)
            hop = row[entry];
        if (hop.count == NOT_TABULATED)
            hop = walker.walk(way.exit, stop, carried, ignore_chunk());
        hop.count += way.count;
        note_step(way, hop);
        way = hop;
    } while (way.exit >= stop);
    if (threadIdx.x == 0)
        legs[way.exit / launch.stretch].to = way;
    return way;
}

template <bool IS_RELAYED>
__device__ __forceinline__ budget_report report_chunks(const budget_launch &launch, walker &walker,
                                                       budget_leg *legs, uint64_t earlier_total) {
    budget_hop way = follow<IS_RELAYED>(launch, walker, legs);
    walker.hold(way.exit / BUDGET_GROUP);
    budget_sums open = add_sums()(walker.minus(walker.total, walker.before(way.exit)),
                                  carried_into(launch, blockIdx.x, way.exit));
    budget_report report = {};
    report.carry = {open.weight, open.active, earlier_total + walker.total.weight, false};
    report.is_closed =
        walker.in.is_last ||
        budget_ends_before(launch.rule.budget, open.weight,
                           budget_weigh(launch.rule, read_item(walker, walker.length)));
    report.count = way.count + report.is_closed;
    return report;
}

/* A block for each segment. This is all that a tile does in its turn. */
template <bool IS_RELAYED>
__global__ void __launch_bounds__(BUDGET_THREADS, IS_RELAYED ? 1 : 4)
    find_chain(const __grid_constant__ budget_launch launch) {
    __shared__ walk_memory memory;
    walker walker(launch, segment_number(launch.segments, blockIdx.x), blockIdx.x, memory);
    budget_leg *legs = launch.legs + walker.in.position / launch.stretch + blockIdx.x;
    for (uint32_t i = threadIdx.x; i * launch.stretch < walker.length; i += BUDGET_THREADS)
        legs[i] = {};
    __syncthreads();
    budget_report report = {};
    if (blockIdx.x == 0)
        report.carry = launch.carry;
    uint64_t allowed = BUDGET_TOTAL_LIMIT - report.carry.total;
    if (walker.length > 0 && !report.carry.has_failed)
        report = walker.total.weight > allowed
                     ? report_fault(walker, allowed)
                     : report_chunks<IS_RELAYED>(launch, walker, legs, report.carry.total);
    if (threadIdx.x == 0)
        launch.reports[blockIdx.x] = report;
}

/* A block for each stretch. */
__global__ void __launch_bounds__(BUDGET_THREADS) list_chunks(budget_launch launch) {
    __shared__ walk_memory memory;
    uint32_t begin;
    segment in = segment_of_block(launch.segments, blockIdx.x, launch.stretch, begin);
    if (begin >= segment_length(&in))
        return;
    uint32_t index = blockIdx.x - in.position / launch.stretch - begin / launch.stretch;
    uint32_t first_chunk = launch.first_chunks[index];
    auto write = [&](uint32_t chunk, uint32_t end, budget_sums sums) {
        if (threadIdx.x > 0)
            return;
        launch.cuts[first_chunk + chunk] = in.position + end - 1;
        launch.weights[first_chunk + chunk] = sums.weight;
        if (launch.actives)
            launch.actives[first_chunk + chunk] = sums.active;
    };
    const budget_report &report = launch.reports[index];
    if (begin == 0 && report.is_closed)
        write(report.count - 1, segment_length(&in), {report.carry.weight, report.carry.active});
    budget_leg leg = launch.legs[blockIdx.x];
    uint32_t count = leg.to.count - leg.from.count;
    if (count == 0)
        return;
    walker walker(launch, in, index, memory);
    budget_hop hop =
        walker.walk(leg.from.exit, leg.to.exit, carried_into(launch, index, leg.from.exit),
                    [&](uint32_t chunk, uint32_t end, budget_sums sums) {
                        if (chunk < count)
                            write(leg.from.count + chunk, end, sums);
                    });
    /* The client has rewritten its input. The list must still ascend, and hold nothing stale. */
    if (hop.exit != leg.to.exit || hop.count != count)
        for (uint32_t chunk = 0; chunk < count; chunk++)
            write(leg.from.count + chunk, leg.from.exit + chunk + 1, {});
}

} // namespace

cudaError_t budget_launch_table(const budget_launch *launch, cudaStream_t stream) {
    dim3 blocks(launch->table_rows, launch->entries / BUDGET_GROUP);
    tabulate<<<blocks, BUDGET_THREADS, 0, stream>>>(*launch);
    return cudaGetLastError();
}

cudaError_t budget_launch_chain(const budget_launch *launch, cudaStream_t stream) {
    auto kernel = launch->is_relayed ? find_chain<true> : find_chain<false>;
    kernel<<<launch->segments.count, BUDGET_THREADS, 0, stream>>>(*launch);
    return cudaGetLastError();
}

cudaError_t budget_launch_listing(const budget_launch *launch, cudaStream_t stream) {
    list_chunks<<<launch->stretch_count, BUDGET_THREADS, 0, stream>>>(*launch);
    return cudaGetLastError();
}
