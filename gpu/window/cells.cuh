/* Runs of samples in shared memory. Threads read global memory side by side, and then each works
 * through a run of its own. */
#pragma once

#include "gpu/cuda/load.cuh"
#include "gpu/window/kernels.h"
#include "gpu/window/rule.h"

/* A gap after each run puts neighbouring threads in different banks. */
constexpr int RUN_STRIDE = RUN + 1;

template <class real>
constexpr int MOST_STARTS = sizeof(real) == sizeof(float) ? WINDOW_SINGLE_SPAN : WINDOW_DOUBLE_SPAN;

/* The cell of a sample, counted from the start of a run. */
__device__ __forceinline__ int cell_of(int index) {
    return index + (index >> 4);
}

/* Where a block's span lies. */
struct span_place {
    segment in;
    uint32_t offset; /* from the segment's `begin` */

    __device__ uint64_t first() const {
        return in.begin + offset;
    }

    /* How many samples from the first start on are not NaN by decree; capped to fit an int. */
    __device__ int readable() const {
        return (int)min_u64(window_readable_limit(&in) - first(), 1 << 30);
    }
};

/* One thread's part of a copy by THREADS threads, held in registers so that all loads of a block
 * wait for memory together. */
template <class real, int COUNT, int THREADS> struct batch {
    real values[COUNT];

    /* Samples from `readable` on become `filler`. */
    template <class Samples>
    __device__ __forceinline__ void load(Samples from, int first, int readable, real filler = NAN) {
        int index = threadIdx.x % THREADS;
        from.data += first + index;
        if (readable - first >= COUNT * THREADS) {
#pragma unroll
            for (int k = 0; k < COUNT; k++)
                values[k] = from[k * THREADS];
        } else {
#pragma unroll
            for (int k = 0; k < COUNT; k++)
                values[k] = k * THREADS < readable - first - index ? from[k * THREADS] : filler;
        }
    }

    __device__ __forceinline__ void store(real *run) const {
        run += cell_of(threadIdx.x % THREADS);
#pragma unroll
        for (int k = 0; k < COUNT; k++)
            run[k * THREADS / RUN * RUN_STRIDE] = values[k];
    }
};

/* Has the cache fetch the samples of a block that starts a little later. That block then waits
 * less, which matters since few blocks fit on a multiprocessor. */
template <class Samples>
__device__ __forceinline__ void prefetch_later_span(Samples x, const span_place &place,
                                                    int window) {
    constexpr int LINE = 128 / sizeof *x.data;
    int index = 4 * MIB / sizeof *x.data + window + threadIdx.x * LINE;
    if (threadIdx.x * LINE < blockDim.x * RUN && index < place.readable())
        x.prefetch(index);
}

/* The sample before the span, for the block's first thread. */
template <class real, class Samples>
__device__ __forceinline__ real sample_before(Samples x, const span_place &place) {
    return threadIdx.x == 0 && place.first() > 0 ? x[-1] : (real)NAN;
}
