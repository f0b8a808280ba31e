#include "gpu/stats/kernels.h"

#include <cub/warp/warp_reduce.cuh>

#include "gpu/cuda/load.cuh"
#include "gpu/cuda/warp.cuh"

namespace {

constexpr int THREADS = 128;
constexpr int WARPS = THREADS / WARP;

/* The result is in lane 0. */
template <class Value, class Join> __device__ Value join_warp(Value own, Join join) {
    __shared__ typename cub::WarpReduce<Value>::TempStorage storage[WARPS];
    return cub::WarpReduce<Value>(storage[threadIdx.x / WARP]).Reduce(own, join);
}

template <int LANES> __device__ __forceinline__ sums join_lanes(sums own) {
    return LANES > 1 ? join_warp(own, [](sums a, sums b) { return sums_join(a, b); }) : own;
}

/* Of the samples [first, limit), by one lane or by the whole warp. */
template <int LANES, class Samples>
__device__ __forceinline__ summary summarise(Samples x, int first, int limit) {
    int lane = threadIdx.x % LANES;
    double pivot = NAN;
    for (int i = first; i < limit && !isfinite(pivot); i += LANES) {
        pivot = i + lane < limit ? x[i + lane] : NAN;
        if (LANES > 1)
            pivot = __shfl_sync(~0U, pivot, __ffs(__ballot_sync(~0U, isfinite(pivot))) - 1);
    }
    sums own = {pivot, pivot, 0, 0, 0};
#pragma unroll 4
    for (int i = first + lane; i < limit; i += LANES) {
        double value = x[i], deviation = value * DEVIATION_SCALE - pivot * DEVIATION_SCALE;
        if (isfinite(value))
            own = sums_join(own, {value, value, deviation, deviation * deviation, 1});
    }
    return summary_of(join_lanes<LANES>(own), pivot, limit - first);
}

/* The same by a warp, in a third of the steps, unless a sample is not finite. */
template <class Samples>
__device__ __forceinline__ bool summarise_finite(Samples x, int first, int limit, summary &result) {
    constexpr int BATCH = 16;
    auto pivot = x.narrow(first), low = pivot, high = pivot;
    double lowered = -(double)pivot * DEVIATION_SCALE, deviations = 0, squares = 0;
    for (int i = first + threadIdx.x % WARP; i < limit; i += BATCH * WARP) {
        decltype(pivot) batch[BATCH];
#pragma unroll
        for (int k = 0; k < BATCH; k++)
            batch[k] =
                k * WARP < limit - i ? x.narrow(i + k * WARP) : pivot; /* which adds nothing */
#pragma unroll
        for (auto value : batch) {
            double deviation = fma((double)value, DEVIATION_SCALE, lowered);
            low = min(low, value);
            high = max(high, value);
            deviations += deviation;
            squares = fma(deviation, deviation, squares);
        }
    }
    if (!__all_sync(~0U, isfinite(deviations + lowered)))
        return false;
    sums total = join_lanes<WARP>({(double)low, (double)high, deviations, squares, 0});
    total.count = limit - first;
    result = summary_of(total, (double)pivot, total.count);
    return true;
}

/* How many cuts lie before the position, given that it is at least `low` and below
 * low + WARP * step. The lanes of a warp probe the list side by side. */
__device__ uint32_t cuts_before(const stats_launch &launch, uint32_t position, uint32_t low,
                                uint32_t step) {
    for (; step > 0; step /= WARP) {
        uint32_t probe = low + (threadIdx.x % WARP + 1) * step - 1;
        bool is_before = probe < launch.count && launch.cuts[probe] < position;
        low += step * __popc(__ballot_sync(~0U, is_before));
    }
    return low;
}

/* A warp for each span. */
__global__ void __launch_bounds__(THREADS, 6)
    summarise_parts(const __grid_constant__ stats_launch launch) {
    uint32_t span = blockIdx.x * WARPS + threadIdx.x / WARP, lane = threadIdx.x % WARP, offset;
    if (span >= launch.span_count)
        return;
    segment in = segment_of_block(launch.segments, span, SUMMARY_LIMIT, offset);
    if (offset >= segment_length(&in))
        return;
    uint32_t start = in.position + offset;
    int length = (int)min_u64(SUMMARY_LIMIT, segment_length(&in) - offset);
    with_samples<double>(launch.dtype, in, in.begin + offset, [&](auto x) {
        /* Memory works while the warp looks for its cuts. */
        constexpr int LINE = 128 / sizeof *x.data;
        for (int i = lane * LINE; i < length; i += WARP * LINE)
            x.prefetch(i);
        uint32_t first = cuts_before(launch, start, 0, 1 << 15);
        uint32_t last = cuts_before(launch, start + length - 1, first, 1);
        if (last == first + WARP)
            last = cuts_before(launch, start + length - 1, last, 1 << 10);
        auto from = [&](uint32_t chunk) {
            return chunk == first ? 0 : (int)(launch.cuts[chunk - 1] + 1 - start);
        };
        auto to = [&](uint32_t chunk) { return chunk == last ? length : from(chunk + 1); };
        if (last - first >= 16) {
            for (uint32_t chunk = first + lane; chunk <= last; chunk += WARP)
                launch.parts[chunk + span] = summarise<1>(x, from(chunk), to(chunk));
            return;
        }
        for (uint32_t chunk = first; chunk <= last; chunk++) {
            summary part;
            if (!summarise_finite(x, from(chunk), to(chunk), part))
                part = summarise<WARP>(x, from(chunk), to(chunk));
            if (lane == 0)
                launch.parts[chunk + span] = part;
        }
    });
}

/* The indexes [first, limit) of a chunk's parts. Chunk number `count` is the open one. */
__device__ uint2 parts_of(const stats_launch &launch, uint32_t chunk) {
    uint32_t last = chunk < launch.count ? launch.cuts[chunk] : UINT32_MAX, index;
    segment in = find_segment(
        launch.segments, [=](uint32_t start, uint32_t) { return start <= last; }, index);
    uint32_t first = max(in.position, chunk ? launch.cuts[chunk - 1] + 1 : 0) - in.position;
    uint32_t limit = (uint32_t)min_u64((uint64_t)last + 1 - in.position, segment_length(&in));
    uint32_t base = chunk + in.position / SUMMARY_LIMIT + index;
    if (first >= limit)
        return {0, 0};
    return {base + first / SUMMARY_LIMIT, base + (limit - 1) / SUMMARY_LIMIT + 1};
}

/* A thread for each chunk, which its warp helps if the chunk is long. */
__global__ void __launch_bounds__(THREADS)
    merge_parts(const __grid_constant__ stats_launch launch) {
    uint32_t chunk = blockIdx.x * THREADS + threadIdx.x, lane = threadIdx.x % WARP;
    uint2 parts = chunk <= launch.count ? parts_of(launch, chunk) : uint2{0, 0};
    auto merged = [&](uint32_t first, uint32_t limit, uint32_t step) {
        summary total = {};
        for (uint32_t i = first; i < limit; i += 4 * step) {
            summary batch[4];
#pragma unroll
            for (int k = 0; k < 4; k++)
                batch[k] = i + k * step < limit ? launch.parts[i + k * step] : summary{};
            total = summary_merge(total, summary_merge(summary_merge(batch[0], batch[1]),
                                                       summary_merge(batch[2], batch[3])));
        }
        return total;
    };
    bool is_long = parts.y - parts.x > WARP;
    if (!is_long && chunk <= launch.count)
        stats_store(launch.results, launch.count, chunk, merged(parts.x, parts.y, 1));
    for (uint32_t waiting = __ballot_sync(~0U, is_long); waiting; waiting &= waiting - 1) {
        int owner = __ffs(waiting) - 1;
        summary total = join_warp(
            merged(__shfl_sync(~0U, parts.x, owner) + lane, __shfl_sync(~0U, parts.y, owner), WARP),
            [](summary a, summary b) { return summary_merge(a, b); });
        if (lane == 0)
            stats_store(launch.results, launch.count, chunk + owner, total);
    }
}

} // namespace

cudaError_t stats_launch_kernels(const stats_launch *launch, cudaStream_t stream) {
    summarise_parts<<<divide_up(launch->span_count, WARPS), THREADS, 0, stream>>>(*launch);
    merge_parts<<<divide_up(launch->count + 1, THREADS), THREADS, 0, stream>>>(*launch);
    return cudaGetLastError();
}
