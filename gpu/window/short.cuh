/* Windows shorter than a warp's span. A block holds its span and the window after it. */
#pragma once

#include "gpu/window/cells.cuh"
#include "gpu/window/run.cuh"

template <class real_type, int GROUP> struct short_windows {
    using real = real_type;
    using math = precision<real>;
    using moments = typename math::moments;

    static constexpr int STARTS = MOST_STARTS<real>;
    static constexpr int THREADS = STARTS / RUN;
    static constexpr int HALO =
        GROUP == RUN ? WINDOW_WARP_SPAN : THREADS; /* holds the outer runs */

    struct memory {
        typename math::aligned_moments levels[GROUP == RUN ? THREADS + HALO / RUN : 1];
        real cells[(THREADS + HALO / RUN) * RUN_STRIDE];
    };

    static size_t shared_bytes(uint32_t) {
        return sizeof(memory);
    }

    static uint32_t outer_samples(uint32_t window) {
        return window_outer_runs(window) * RUN;
    }

    /* A run's pivot is its last sample, and a longer stretch has that of its first run. */
    static __device__ __forceinline__ real pivot_of(const memory &shared, uint32_t run) {
        return shared.cells[run * RUN_STRIDE + RUN - 1];
    }

    /* Adds `size` runs from number `from`, which is summarised at the level of that size. */
    static __device__ __forceinline__ moments absorb(const memory &shared, moments into, real pivot,
                                                     uint32_t from, uint32_t size) {
        return math::moments_join(into, math::moments_shift(shared.levels[from], (real)(size * RUN),
                                                            pivot_of(shared, from) - pivot));
    }

    /* The moments of the `runs` whole runs after this thread's. They are put together from
     * stretches of 1, 2, 4, ... runs, each level made from the one before, in place. */
    static __device__ __forceinline__ moments whole_runs(memory &shared, real pivot,
                                                         uint32_t runs) {
        moments middle = math::moments_start(pivot, 0);
        uint32_t own = threadIdx.x, extra = THREADS + threadIdx.x, entries = THREADS + runs;
        for (uint32_t size = 1;; size *= 2) {
            if (runs & size)
                middle = absorb(shared, middle, pivot, own + 1 + (runs & (size - 1)), size);
            if (2 * size > runs)
                return middle;
            entries -= size;
            moments doubled = absorb(shared, shared.levels[own], pivot, own + size, size), other;
            if (extra < entries)
                other = absorb(shared, shared.levels[extra], pivot_of(shared, extra), extra + size,
                               size);
            __syncthreads();
            shared.levels[own] = {doubled};
            if (extra < entries)
                shared.levels[extra] = {other};
            __syncthreads();
        }
    }

    /* Adds `count` samples, at most 15. */
    template <class Sample>
    static __device__ __forceinline__ moments add_rest(moments into, real pivot, int count,
                                                       Sample sample) {
#pragma unroll
        for (int k = 0; k < (GROUP == 1 ? 2 : RUN - 1); k++) {
            if (k >= count)
                break;
            into = math::moments_add(into, pivot, sample(k));
        }
        return into;
    }

    static __device__ __forceinline__ void
    judge_whole(const typename judge<real>::constants &constants, judge<real> &verdicts,
                memory &shared, real before, uint32_t window) {
        const real *run = shared.cells + threadIdx.x * RUN_STRIDE;
        uint32_t runs = window_middle_runs(window), outer_runs = window_outer_runs(window);
        real pivot = run[RUN - 1];
        moments edges = math::moments_start(pivot, 0);
        real jump = summarise_run(edges, pivot, run, before);
        shared.levels[threadIdx.x] = {edges};
        if (threadIdx.x + 1 < outer_runs) {
            real last = pivot_of(shared, THREADS + threadIdx.x);
            moments beyond = math::moments_start(last, 0);
            summarise_run(beyond, last, run + THREADS * RUN_STRIDE, last);
            shared.levels[THREADS + threadIdx.x] = {beyond};
        }
        __syncthreads();
        edges = absorb(shared, edges, pivot, threadIdx.x + runs + 1, 1);
        if (runs + 2 < outer_runs)
            edges = absorb(shared, edges, pivot, threadIdx.x + runs + 2, 1);
        moments middle = whole_runs(shared, pivot, runs);
        if (is_warp_calm(constants, verdicts, pivot, before, jump, middle,
                         math::moments_join(middle, edges)))
            return;

        const real *rest = run + (runs + 1) * RUN_STRIDE;
        int count = window % RUN;
        judge_group<RUN>(constants, verdicts, pivot, before, run,
                         add_rest(middle, pivot, count, [&](int k) { return rest[k]; }),
                         [&](int k) { return rest[cell_of(count + k)]; });
    }

    static __device__ __forceinline__ void
    judge_in_groups(const typename judge<real>::constants &constants, judge<real> &verdicts,
                    const real *run, real before, int window) {
#pragma unroll
        for (int first = RUN - GROUP; first >= 0; first -= GROUP) {
            real pivot = run[first + GROUP - 1];
            moments middle = add_rest(math::moments_start(pivot, 0), pivot, window - GROUP,
                                      [&](int k) { return run[cell_of(first + GROUP + k)]; });
            judge_group<GROUP>(constants, verdicts, pivot, first ? run[first - 1] : before,
                               run + first, middle,
                               [&](int k) { return run[cell_of(first + window + k)]; });
        }
    }

    static __device__ __forceinline__ judge<real>
    judge_run(const window_launch &launch, const typename judge<real>::constants &constants,
              const span_place &place, void *shared_memory) {
        memory &shared = *(memory *)shared_memory;
        real before;
        with_samples<real>(launch.dtype, place.in, place.first(), [&](auto x) {
            batch<real, RUN, THREADS> span;
            batch<real, HALO / THREADS, THREADS> halo;
            before = sample_before<real>(x, place);
            halo.load(x, STARTS, min(place.readable(), STARTS + (int)launch.window + RUN));
            span.load(x, 0, place.readable());
            prefetch_later_span(x, place, 0);
            span.store(shared.cells);
            halo.store(shared.cells + THREADS * RUN_STRIDE);
        });
        __syncthreads();

        const real *run = shared.cells + threadIdx.x * RUN_STRIDE;
        before = threadIdx.x ? run[cell_of(-1)] : before;
        judge<real> verdicts;
        if constexpr (GROUP == RUN)
            judge_whole(constants, verdicts, shared, before, launch.window);
        else
            judge_in_groups(constants, verdicts, run, before, (int)launch.window);
        return verdicts;
    }
};
