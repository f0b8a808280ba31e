/* A block's samples in shared memory, and the middles of its threads' windows. */
#pragma once

#include "gpu/cuda/load.cuh"
#include "gpu/window/kernels.h"
#include "gpu/window/precision.cuh"

/* Each thread owns a run of starts. The hole in a long window is left out of shared memory, so
 * that here the window seems to be only `reach` long. */
template <class real> struct span : precision<real> {
    using math = precision<real>;
    using moments = typename math::moments;

    static constexpr int STARTS = sizeof(real) == 4 ? WINDOW_SINGLE_SPAN : WINDOW_DOUBLE_SPAN;
    static constexpr int THREADS = STARTS / RUN;
    /* A gap after each run puts neighbouring threads in different banks. */
    static constexpr int STRIDE = RUN + 1;

    struct alignas(16) shared_moments : moments {};

    uint32_t hole, reach, middle_runs;
    uint32_t level_count, cell_count;

    __host__ explicit span(uint32_t window)
        : hole(window_hole(window, STARTS)), reach(window - hole),
          middle_runs(window_middle_runs(reach)),
          level_count(middle_runs ? THREADS + middle_runs - 1 + THREADS / 32 : 0),
          cell_count(2 + (THREADS + reach / RUN + 1) * STRIDE) {
    }

    __host__ size_t shared_bytes() const {
        return level_count * sizeof(shared_moments) + cell_count * sizeof(real);
    }

    static __device__ __forceinline__ shared_moments *levels() {
        extern __shared__ float4 shared_memory[];
        return (shared_moments *)shared_memory;
    }

    /* The first sample of a run. */
    __device__ __forceinline__ real *run(uint32_t index) const {
        return (real *)(levels() + level_count) + 2 + index * STRIDE;
    }

    /* `index` is -1 or more. */
    static __device__ __forceinline__ real &at(real *run, int index) {
        return run[index + (index >> 4)];
    }

    /* Copies `BATCH` samples a thread. Those from `readable` on become NaN. */
    template <int BATCH, class Samples>
    static __device__ __forceinline__ void copy(Samples from, int readable, real *to, int wanted) {
        real batch[BATCH];
        int index = threadIdx.x;
        from.data += index;
        to = &at(to, index);
        if (readable >= BATCH * THREADS) {
#pragma unroll
            for (int k = 0; k < BATCH; k++)
                batch[k] = from[k * THREADS];
        } else {
#pragma unroll
            for (int k = 0; k < BATCH; k++)
                batch[k] = index + k * THREADS < readable ? from[k * THREADS] : (real)NAN;
        }
#pragma unroll
        for (int k = 0; k < BATCH; k++)
            if (index + k * THREADS < wanted)
                to[k * THREADS / RUN * STRIDE] = batch[k];
    }

    __device__ __forceinline__ void load(dtype type, const segment &in, uint32_t offset) const {
        uint64_t first = in.begin + offset;
        int readable = (int)min_u64(window_readable_limit(&in) - first, 1 << 20);
        with_samples<real>(type, in, first, [&](auto x) {
            /* These two are asked for first, so that all wait for memory together. */
            real before = threadIdx.x == 0 && first > 0 ? x[-1] : (real)NAN;
            auto far = x;
            far.data += STARTS + hole;
            int far_readable = min(readable - (int)(STARTS + hole), (int)reach);
            real next = (int)threadIdx.x < far_readable ? far[threadIdx.x] : (real)NAN;

            copy<RUN>(x, readable, run(0), STARTS + THREADS);
            if (threadIdx.x == 0)
                at(run(0), -1) = before;
            if (threadIdx.x < reach)
                at(run(THREADS), threadIdx.x) = next;
            constexpr int BATCH = 8;
            for (int done = THREADS; done < (int)reach; done += BATCH * THREADS)
                copy<BATCH>(decltype(x){far.data + done}, far_readable - done,
                            run(THREADS + done / RUN), (int)reach - done);
        });
    }

    /* Adds `size` runs from number `from`, which is summarised at the level of that size. */
    __device__ __forceinline__ moments absorb(moments into, real pivot, uint32_t from,
                                              uint32_t size) const {
        return math::moments_join(
            into, math::moments_shift(levels()[from - 1], (real)(size * RUN), *run(from) - pivot));
    }

    /* The moments of the whole runs after this thread's. They are put together from stretches of
     * 1, 2, 4, ... runs, each level made from the one before. Every thread must call it. */
    __device__ __forceinline__ moments whole_runs(real pivot) const {
        constexpr int ROUNDS = 3;
        uint32_t entries = THREADS + middle_runs - 1;
        moments own[ROUNDS];
        real pivots[ROUNDS];
        auto for_each_entry = [&](auto act) {
#pragma unroll
            for (int round = 0; round < ROUNDS; round++)
                if (threadIdx.x + round * THREADS < entries)
                    act(round, threadIdx.x + round * THREADS);
        };
        for_each_entry([&](int round, uint32_t entry) {
            const real *x = run(entry + 1);
            pivots[round] = x[0];
            own[round] = math::moments_start(x[0], 0);
#pragma unroll
            for (int i = 1; i < RUN; i++)
                own[round] = math::moments_add(own[round], pivots[round], x[i]);
        });

        moments middle = math::moments_start(pivot, 0);
        for (uint32_t size = 1;; size *= 2) {
            for_each_entry([&](int round, uint32_t entry) { levels()[entry] = {own[round]}; });
            __syncthreads();
            if (middle_runs & size)
                middle = absorb(middle, pivot, threadIdx.x + 1 + (middle_runs & (size - 1)), size);
            if (2 * size > middle_runs)
                return middle;
            entries -= size;
            for_each_entry([&](int round, uint32_t entry) {
                own[round] = absorb(own[round], pivots[round], entry + 1 + size, size);
            });
            __syncthreads();
        }
    }

    /* The moments of the hole, whose first summary is given. Every thread must call it. */
    __device__ __forceinline__ moments hole_moments(const window_summary *summaries,
                                                    real pivot) const {
        real common = (real)summaries[0].pivot;
        moments part = math::moments_start(common, 0);
        for (uint32_t i = threadIdx.x; i < hole / WINDOW_SUMMARY_SAMPLES; i += THREADS) {
            window_summary one = summaries[i];
            part = math::moments_join(part, math::moments_shift({(real)one.low, (real)one.high,
                                                                 (real)one.sum, (real)one.squares},
                                                                WINDOW_SUMMARY_SAMPLES,
                                                                (real)one.pivot - common));
        }
        part = math::template join_lanes<32>(part);
        shared_moments *warps = levels() + level_count - THREADS / 32;
        if (threadIdx.x % 32 == 0)
            warps[threadIdx.x / 32] = {part};
        __syncthreads();
        part = math::template join_lanes<THREADS / 32>(warps[threadIdx.x % (THREADS / 32)]);
        return math::moments_shift(part, (real)hole, common - pivot);
    }

    /* What all windows of this thread's run share, but for a few samples at its end. */
    __device__ __forceinline__ moments middle(const window_launch &launch, const segment &in,
                                              uint32_t offset) const {
        real pivot = run(threadIdx.x)[RUN - 1];
        moments shared = whole_runs(pivot);
        if (!hole)
            return shared;
        /* A hole past the end of the input has no summaries, and no window fits there. */
        if (in.begin + offset + STARTS + hole > window_readable_limit(&in))
            return {pivot, pivot, (real)NAN, (real)NAN};
        uint32_t first =
            in.position / WINDOW_SUMMARY_SAMPLES + (offset + STARTS) / WINDOW_SUMMARY_SAMPLES;
        return math::moments_join(shared, hole_moments(launch.summaries + first, pivot));
    }
};
