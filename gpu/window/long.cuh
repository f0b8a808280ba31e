/* Windows at least as long as the block's span. A thread's windows share the later runs of the
 * span, a core that is the same for the whole block, and the earlier runs of the span one window
 * on. */
#pragma once

#include "gpu/cuda/warp.cuh"
#include "gpu/window/cells.cuh"
#include "gpu/window/run.cuh"

template <class real_type> struct long_windows {
    using real = real_type;
    using math = precision<real>;
    using moments = typename math::moments;

    struct warp_memory {
        /* What this warp adds to the windows of earlier warps, and to those of later ones. */
        typename math::aligned_moments for_earlier, for_later;
        real near[WARP * RUN_STRIDE], far[WARP * RUN_STRIDE];
    };

    static size_t shared_bytes(uint32_t span) {
        return span / WINDOW_WARP_SPAN * sizeof(warp_memory);
    }

    static uint32_t outer_samples(uint32_t window) {
        return window + RUN;
    }

    /* Sets `own` to the join of the lanes above, or below, this one, and returns that of all in the
     * lane at the far end. */
    template <bool ABOVE>
    static __device__ __forceinline__ moments scan_lanes(moments &own, moments none) {
        int room = ABOVE ? WARP - 1 - threadIdx.x % WARP : threadIdx.x % WARP;
        auto from = [&](moments value, int distance) {
            return math::moved(value, [=](real part) {
                return ABOVE ? __shfl_down_sync(~0U, part, distance)
                             : __shfl_up_sync(~0U, part, distance);
            });
        };
        moments inclusive = own;
#pragma unroll
        for (int distance = 1; distance < WARP; distance *= 2) {
            moments other = from(inclusive, distance);
            if (distance <= room)
                inclusive = math::moments_join(inclusive, other);
        }
        own = from(inclusive, 1);
        own = room ? own : none;
        return inclusive;
    }

    /* This thread's part of the samples [first, limit). */
    template <class Samples>
    static __device__ __forceinline__ moments add_core(moments into, real pivot, Samples x,
                                                       int first, int limit) {
        constexpr int BATCH = 8;
        for (int i = first + threadIdx.x / WARP * WARP * BATCH; i < limit;
             i += blockDim.x * BATCH) {
            batch<real, BATCH, WARP> part;
            part.load(x, i, limit, pivot); /* the pivot adds nothing */
#pragma unroll
            for (real value : part.values)
                into = math::moments_add(into, pivot, value);
        }
        return into;
    }

    /* This thread's part of the summarised samples of the core. */
    static __device__ __forceinline__ moments add_summaries(moments into, real pivot,
                                                            const window_launch &launch,
                                                            const span_place &place, int count) {
        const window_summary *summaries =
            launch.summaries + place.in.position / WINDOW_SUMMARY_SAMPLES +
            (place.offset + blockDim.x * RUN) / WINDOW_SUMMARY_SAMPLES;
        for (int i = threadIdx.x; i < count / WINDOW_SUMMARY_SAMPLES; i += blockDim.x) {
            window_summary one = summaries[i];
            moments part = {(real)one.low, (real)one.high, (real)one.sum, (real)one.squares};
            into = math::moments_join(
                into, math::moments_shift(part, WINDOW_SUMMARY_SAMPLES, (real)one.pivot - pivot));
        }
        return into;
    }

    static __device__ __forceinline__ judge<real>
    judge_run(const window_launch &launch, const typename judge<real>::constants &constants,
              const span_place &place, void *shared_memory) {
        int window = (int)launch.window, span = blockDim.x * RUN, readable = place.readable();
        judge<real> verdicts;
        if (!window_fits(&place.in, place.first(), window))
            return verdicts;
        int warp = threadIdx.x / WARP, lane = threadIdx.x % WARP;
        int summarised = window_summarised(window, span);
        warp_memory *warps = (warp_memory *)shared_memory, &own = warps[warp];
        real before, pivot;
        moments core;
        with_samples<real>(launch.dtype, place.in, place.first(), [&](auto x) {
            batch<real, RUN, WARP> near, far;
            before = sample_before<real>(x, place);
            if (warp > 0 && lane == 0)
                before = x[warp * WINDOW_WARP_SPAN - 1];
            pivot = x[span - 1];
            near.load(x, warp * WINDOW_WARP_SPAN, readable);
            far.load(x, warp * WINDOW_WARP_SPAN + window, readable);
            core = math::moments_start(pivot, 0);
            prefetch_later_span(x, place, window);
            near.store(own.near);
            far.store(own.far);
            core = add_core(core, pivot, x, span + summarised, window);
        });
        if (window > span)
            core = math::template join_lanes<WARP>(
                add_summaries(core, pivot, launch, place, summarised));
        __syncwarp();

        const real *near = own.near + lane * RUN_STRIDE, *far = own.far + lane * RUN_STRIDE;
        before = lane ? near[cell_of(-1)] : before;
        moments none = math::moments_start(pivot, 0), later = none, earlier = none;
        real jump = summarise_run(later, pivot, near, before);
        summarise_run(earlier, pivot, far, before);
        moments edges = math::moments_join(later, earlier);
        moments total = math::moments_join(scan_lanes<true>(later, none), core);
        if (lane == 0)
            own.for_earlier = {total};
        total = math::moments_join(scan_lanes<false>(earlier, none), core);
        if (lane == WARP - 1)
            own.for_later = {total};
        moments middle = math::moments_join(math::moments_join(later, earlier), core);
        __syncthreads();

        for (int other = 0; other < span / WINDOW_WARP_SPAN; other++)
            if (other != warp)
                middle = math::moments_join(middle, other < warp ? warps[other].for_later
                                                                 : warps[other].for_earlier);
        if (!is_warp_calm(constants, verdicts, pivot, before, jump, middle,
                          math::moments_join(middle, edges)))
            judge_group<RUN>(constants, verdicts, pivot, before, near,
                             math::moments_add(middle, pivot, near[RUN - 1]),
                             [&](int k) { return far[k]; });
        return verdicts;
    }
};
