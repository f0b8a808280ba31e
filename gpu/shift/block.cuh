/* A block works out the claims of a span. Each thread keeps the sketches of a few windows in
 * registers, and at each size fetches the ones that follow them. */
#pragma once

#include "gpu/cuda/load.cuh"
#include "gpu/shift/kernels.h"

/* For windows of 2^level samples. */
struct screens {
    screen at[11];
};
static_assert(1 << (COUNT_OF(screens::at) - 1) == SHIFT_WINDOW_LIMIT);

template <int SAMPLES> struct workspace {
    double despiked[SAMPLES];
    /* The windows of even and of odd levels. The raw samples lie in the second until then. */
    sketch sketches[2][SAMPLES];
    uint32_t candidates[SAMPLES / 32];
    /* Seldom needed, so not worth registers. */
    claim *claims;
    int count;
};

template <int WINDOW> __device__ sketch sketch_plain(const double *y) {
    if constexpr (WINDOW == 1)
        return sketch_of_step(y[-1], y[0], BAND_USUAL);
    else
        return pair_merge(pair_if_whole(sketch_plain<WINDOW / 2>(y),
                                        sketch_plain<WINDOW / 2>(y + WINDOW / 2), WINDOW / 2));
}

/* The pair that begins with window `i`. The first has a step from outside the span. */
__device__ inline bool pair_is_in_span(int i, int window, int samples) {
    return i > 0 && i + 2 * window <= samples;
}

template <int THREADS, int OWNED, bool IS_SHARED> struct block {
    static constexpr int SAMPLES = THREADS * OWNED;
    using space = workspace<SAMPLES>;

    static __device__ space &space_of(const shift_launch &launch) {
        extern __shared__ double shared_memory[];
        return IS_SHARED ? *(space *)shared_memory : ((space *)launch.scratch)[blockIdx.x];
    }

    static __device__ int owned_window(int k) {
        return (int)threadIdx.x + k * THREADS;
    }

    /* The window after an owned one. No window is longer than THREADS, so only the last can be
     * out of bounds, and then any will do. */
    static __device__ int next_window(int k, int window) {
        return k < OWNED - 1 ? owned_window(k) + window
                             : min(owned_window(k) + window, SAMPLES - 1);
    }

    static __device__ void load(double *raw, dtype type, const segment &in, int64_t origin,
                                int count) {
        range readable = span_readable(&in, origin, count);
        double loaded[OWNED + 1];
        with_samples<double>(type, in, origin, [&](auto samples) {
#pragma unroll
            for (int k = 0; k <= OWNED; k++) {
                int i = owned_window(k);
                loaded[k] = i >= readable.from && i < readable.to ? samples[i] : NAN;
            }
        });
#pragma unroll
        for (int k = 0; k <= OWNED; k++)
            if (owned_window(k) < count)
                raw[owned_window(k)] = finite_or_missing(loaded[k]);
    }

    /* Leaves the despiked samples and the gaps' claims. Returns whether the samples are plain: all
     * present, and in the usual band or zero, which is the same in every band. */
    static __device__ bool prepare(const shift_launch &launch, const segment &in, int from,
                                   int count) {
        space &own = space_of(launch);
        int lead = span_lead(launch.max_window);
        int samples = count + 2 * launch.max_window;
        uint64_t first = in.begin + from;
        claim *claims = launch.claims + in.position + from;
        double *raw = (double *)own.sketches[1] + SPIKE_REACH;
        load(raw - SPIKE_REACH, launch.dtype, in, (int64_t)first - lead - SPIKE_REACH,
             samples + 2 * SPIKE_REACH);
        if (threadIdx.x < COUNT_OF(own.candidates))
            own.candidates[threadIdx.x] = 0;
        if (threadIdx.x == 0) {
            own.claims = claims;
            own.count = count;
        }
        __syncthreads();
        bool is_plain = true;
#pragma unroll
        for (int k = 0; k < OWNED; k++) {
            double sample = shift_despike(raw + min(owned_window(k), samples - 1));
            own.despiked[owned_window(k)] = sample;
            is_plain &= (band_of(fabs(sample)) == BAND_USUAL) | (sample == 0);
        }
        is_plain = __syncthreads_and(is_plain);
#pragma unroll
        for (int k = 0; k < OWNED; k++)
            if (int i = owned_window(k); i < count)
                claims[i] = is_plain ? 0 : claim_of_gap(raw + lead + i, &in, first + i);
        return is_plain;
    }

    /* Merges each owned window with the next. Returns a bit for each pair that passes the screen.
     */
    template <bool IS_PLAIN, bool IS_SCREENED>
    static __device__ uint32_t merge(const sketch *windows, sketch (&owned)[OWNED], int window,
                                     screen screen) {
        uint32_t passed = 0;
#pragma unroll
        for (int k = 0; k < OWNED; k++) {
            auto take = [&](pair pair) {
                if (IS_SCREENED && screen_passes(screen, pair))
                    passed |= 1U << k;
                owned[k] = pair_merge(pair);
            };
            sketch next = windows[next_window(k, window)];
            if (IS_PLAIN || pair_is_whole(owned[k], next, window))
                take(pair_if_whole(owned[k], next, window));
            else
                take(pair_of(owned[k], next));
        }
        return passed;
    }

    /* Takes a bit for each pair to score, and returns those of the candidates. */
    static __device__ uint32_t score(const shift_launch &launch, const screen &screen, int level,
                                     uint32_t pairs) {
        space &own = space_of(launch);
        const sketch *windows = own.sketches[level % 2];
        const sketch *halves = own.sketches[1 - level % 2];
        int window = 1 << level;
        uint32_t candidates = 0;
        for (; pairs; pairs &= pairs - 1) {
            int middle = owned_window(__ffs((int)pairs) - 1) + window;
            /* In `merge` the finer screen would slow all data down, by taking registers. */
            if (!pair_is_in_span(middle - window, window, own.count + 2 * launch.max_window) ||
                !screen_passes_discounted(
                    screen, pair_of(windows[middle - window], windows[middle]), window) ||
                is_overshadowed(own.candidates, middle, window))
                continue;
            claim found = claim_at_window({windows[middle - window], windows[middle],
                                           halves[middle - window / 2], halves[middle]},
                                          own.despiked + middle, window, launch.threshold, screen);
            int position = middle - span_lead(launch.max_window);
            if (found && position >= 0 && position < own.count)
                atomicMax(own.claims + position, found);
            candidates |= found ? pairs & -pairs : 0;
        }
        return candidates;
    }

    template <bool IS_PLAIN>
    static __device__ void double_windows(const shift_launch &launch, const screen &screen,
                                          sketch (&owned)[OWNED], int level) {
        space &own = space_of(launch);
        sketch *windows = own.sketches[level % 2];
        int window = 1 << level;
#pragma unroll
        for (int k = 0; k < OWNED; k++)
            windows[owned_window(k)] = owned[k];
        __syncthreads();
        if (window < launch.min_window) {
            merge<IS_PLAIN, false>(windows, owned, window, screen);
            return;
        }
        uint32_t found = merge<IS_PLAIN, true>(windows, owned, window, screen);
        if (found) {
            found = score(launch, screen, level, found);
            /* Merging again leaves the registers to scoring. */
#pragma unroll
            for (int k = 0; k < OWNED; k++)
                owned[k] = windows[owned_window(k)];
            merge<IS_PLAIN, false>(windows, owned, window, screen);
        }
        __syncthreads();
        for (; found && window < launch.max_window; found &= found - 1) {
            int middle = owned_window(__ffs((int)found) - 1) + window;
            atomicOr(own.candidates + middle / 32, 1U << middle % 32);
        }
    }

    /* Short windows of plain samples are cheaper to sketch outright than to pass around. */
    template <bool IS_PLAIN>
    static __device__ void climb(const shift_launch &launch, const screens &screens) {
        constexpr int FIRST = IS_PLAIN ? 2 : 0;
        sketch owned[OWNED];
#pragma unroll
        for (int k = 0; k < OWNED; k++) {
            const double *y =
                space_of(launch).despiked + max(1, min(owned_window(k), SAMPLES - (1 << FIRST)));
            owned[k] = IS_PLAIN ? sketch_plain<1 << FIRST>(y) : sketch_of_sample(y[-1], y[0]);
        }
        for (int level = FIRST; 1 << level <= launch.max_window; level++)
            double_windows<IS_PLAIN>(launch, screens.at[level], owned, level);
    }

    /* `from` is counted from the segment's `begin`. */
    static __device__ void claim_span(const shift_launch &launch, const screens &screens,
                                      const segment &in, int from, int count) {
        if (prepare(launch, in, from, count) && launch.min_window > 4)
            climb<true>(launch, screens);
        else
            climb<false>(launch, screens);
    }
};
