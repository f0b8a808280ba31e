/* The fast tiers of `window`. */
#include "gpu/window/judges.cuh"
#include "gpu/window/span.cuh"

namespace {

/* Judges this thread's run in groups of GROUP starts. */
template <class real, int GROUP>
__device__ __forceinline__ judge<real> judge_run(const span<real> &block,
                                                 const typename judge<real>::constants &constants,
                                                 typename span<real>::moments middle) {
    using math = precision<real>;
    real *run = block.run(threadIdx.x);
    judge<real> verdicts;
#pragma unroll
    for (int first = RUN - GROUP; first >= 0; first -= GROUP) {
        real pivot = run[first + GROUP - 1];
        auto head = math::moments_start(pivot, 0);
        auto far = GROUP == RUN && block.middle_runs ? middle : head;
        int next = first + GROUP + block.middle_runs * RUN;
        int end = first + block.reach;
        if (GROUP == RUN && next + RUN <= end) {
#pragma unroll
            for (int k = 0; k < RUN; k++)
                far = math::moments_add(far, pivot, run[block.STRIDE + k]);
            next += RUN;
        }
#pragma unroll 1
        for (; next < end; next++)
            far = math::moments_add(far, pivot, block.at(run, next));
        typename math::moments tails[GROUP];
#pragma unroll
        for (int k = 0; k < GROUP; k++) {
            tails[k] = far;
            if (k + 1 < GROUP)
                far = math::moments_add(far, pivot, block.at(run, end + k));
        }

        auto terms = math::pivot_terms_for(&constants.test, pivot);
        real x = pivot;
#pragma unroll
        for (int k = GROUP - 1; k >= 0; k--) {
            real before = block.at(run, first + k - 1);
            if (k + 1 < GROUP)
                head = math::moments_add(head, pivot, x);
            verdicts.see(constants, terms,
                         k + 1 < GROUP ? math::moments_join(head, tails[k]) : tails[k],
                         fabs(x - before));
            x = before;
        }
        verdicts.see_extremes(constants, math::least(math::least(head.low, far.low), x),
                              math::greatest(math::greatest(head.high, far.high), x));
    }
    return verdicts;
}

__device__ void report_ties(const window_launch &launch, uint32_t position, uint32_t ties) {
    uint32_t index = atomicAdd(&launch.backlog->ties, __popc(ties));
    for (; ties && index < launch.tie_limit; ties &= ties - 1)
        launch.ties[index++] = position + __ffs((int)ties) - 1;
}

#ifndef SINGLE_BLOCKS
#define SINGLE_BLOCKS 3
#endif
#ifndef DOUBLE_BLOCKS
#define DOUBLE_BLOCKS 3
#endif

template <class real, int GROUP>
__global__ void __launch_bounds__(span<real>::THREADS,
                                  sizeof(real) == 4 ? SINGLE_BLOCKS : DOUBLE_BLOCKS)
    mark_spans(const __grid_constant__ window_launch launch,
               const __grid_constant__ span<real> block,
               const __grid_constant__ typename judge<real>::constants constants) {
    constexpr bool IS_SINGLE = sizeof(real) == sizeof(float);
    __shared__ uint32_t is_reported[WINDOW_SINGLE_SPAN / WINDOW_DOUBLE_SPAN];
    uint32_t offset;
    segment in = !IS_SINGLE && launch.doubtful_spans
                     ? segment_at(launch.segments, launch.doubtful_spans[blockIdx.x], offset)
                     : segment_of_block(launch.segments, blockIdx.x, block.STARTS, offset);
    uint32_t length = (uint32_t)segment_length(&in);
    if (offset >= length)
        return;
    if (IS_SINGLE && threadIdx.x < COUNT_OF(is_reported))
        is_reported[threadIdx.x] = 0;
    block.load(launch.dtype, in, offset);
    __syncthreads();

    typename span<real>::moments middle = {};
    if (GROUP == RUN && block.middle_runs)
        middle = block.middle(launch, in, offset);
    uint32_t own = offset + threadIdx.x * RUN;
    if (own >= round_up(length, WORD_BITS))
        return;
    judge<real> verdicts = judge_run<real, GROUP>(block, constants, middle);

    int left = (int)(length - own);
    uint32_t inside = (1U << max(0, min(left, (int)RUN))) - 1;
    uint32_t last = in.is_last && left <= RUN ? inside & ~(inside >> 1) : 0;
    launch.marks[(in.position + own) / RUN] = (uint16_t)((verdicts.marks & inside) | last);
    uint32_t undecided = verdicts.undecided() & inside;
    if (!undecided)
        return;
    uint32_t part = threadIdx.x * RUN / WINDOW_DOUBLE_SPAN;
    if (!IS_SINGLE)
        report_ties(launch, in.position + own, undecided);
    else if (!atomicExch(&is_reported[part], 1))
        launch.doubtful_spans[atomicAdd(&launch.backlog->doubtful_spans, 1)] =
            in.position + offset + part * WINDOW_DOUBLE_SPAN;
}

template <class real>
cudaError_t launch_spans(const window_launch &launch, uint32_t blocks, cudaStream_t stream) {
    int group = window_group(launch.window);
    auto kernel = group == RUN ? mark_spans<real, RUN>
                  : group == 4 ? mark_spans<real, 4>
                               : mark_spans<real, 1>;
    span<real> block(launch.window);
    kernel<<<blocks, block.THREADS, block.shared_bytes(), stream>>>(
        launch, block, {launch.dtype, launch.window, launch.threshold});
    return cudaGetLastError();
}

} // namespace

cudaError_t window_launch_single(const window_launch *launch, uint32_t blocks,
                                 cudaStream_t stream) {
    return launch_spans<float>(*launch, blocks, stream);
}

cudaError_t window_launch_double(const window_launch *launch, uint32_t blocks,
                                 cudaStream_t stream) {
    return launch_spans<double>(*launch, blocks, stream);
}
