/* The fast tiers of `window`. */
#include "gpu/window/long.cuh"
#include "gpu/window/short.cuh"

namespace {

__device__ void report_ties(const window_launch &launch, uint32_t position, uint32_t ties) {
    uint32_t index = atomicAdd(&launch.backlog->ties, __popc(ties));
    for (; ties && index < launch.tie_limit; ties &= ties - 1)
        launch.ties[index++] = position + __ffs((int)ties) - 1;
}

/* On a multiprocessor. Hiding latency gains more than the few spilled registers lose. */
constexpr int BLOCKS = 4;

template <class windows, class real = typename windows::real>
__global__ void __launch_bounds__(MOST_STARTS<real> / RUN, BLOCKS)
    mark_spans(const __grid_constant__ window_launch launch,
               const __grid_constant__ typename judge<real>::constants constants) {
    constexpr bool IS_SINGLE = sizeof(real) == sizeof(float);
    extern __shared__ float4 shared_memory[];
    __shared__ uint32_t is_reported[WINDOW_SINGLE_SPAN / WINDOW_DOUBLE_SPAN];
    span_place place;
    place.in = !IS_SINGLE && launch.doubtful_spans
                   ? segment_at(launch.segments, launch.doubtful_spans[blockIdx.x], place.offset)
                   : segment_of_block(launch.segments, blockIdx.x, blockDim.x * RUN, place.offset);
    uint32_t length = (uint32_t)segment_length(&place.in);
    if (place.offset >= length)
        return;
    if (IS_SINGLE && threadIdx.x < COUNT_OF(is_reported))
        is_reported[threadIdx.x] = 0;
    uint32_t position = place.in.position + place.offset;
    int starts = (int)(length - place.offset);
    bool is_last = place.in.is_last;

    judge<real> verdicts = windows::judge_run(launch, constants, place, shared_memory);

    uint32_t own = threadIdx.x * RUN;
    if (own >= round_up(starts, WORD_BITS))
        return;
    int left = starts - (int)own;
    uint32_t inside = (1U << max(0, min(left, (int)RUN))) - 1;
    uint32_t last = is_last && left <= RUN ? inside & ~(inside >> 1) : 0;
    launch.marks[(position + own) / RUN] = (uint16_t)((verdicts.marks & inside) | last);
    uint32_t undecided = verdicts.undecided() & inside;
    if (!undecided)
        return;
    uint32_t part = own / WINDOW_DOUBLE_SPAN;
    if (!IS_SINGLE)
        report_ties(launch, position + own, undecided);
    else if (!atomicExch(&is_reported[part], 1))
        launch.doubtful_spans[atomicAdd(&launch.backlog->doubtful_spans, 1)] =
            position + part * WINDOW_DOUBLE_SPAN;
}

template <class windows>
cudaError_t launch_with(const window_launch &launch, uint32_t blocks, cudaStream_t stream) {
    uint32_t span = window_span(launch.window, MOST_STARTS<typename windows::real>);
    mark_spans<windows><<<blocks, span / RUN, windows::shared_bytes(span), stream>>>(
        launch,
        {launch.dtype, launch.window, windows::outer_samples(launch.window), launch.threshold});
    return cudaGetLastError();
}

template <class real>
cudaError_t launch_spans(const window_launch &launch, uint32_t blocks, cudaStream_t stream) {
    int group = window_group(launch.window);
    auto with = launch.window >= WINDOW_WARP_SPAN ? launch_with<long_windows<real>>
                : group == RUN                    ? launch_with<short_windows<real, RUN>>
                : group == 4                      ? launch_with<short_windows<real, 4>>
                                                  : launch_with<short_windows<real, 1>>;
    return with(launch, blocks, stream);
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
