/* Summarises the input ahead of marking, for windows too long to hold in shared memory. */
#include "gpu/cuda/load.cuh"
#include "gpu/window/kernels.h"
#include "gpu/window/precision.cuh"

namespace {

constexpr int THREADS = 256;
constexpr int LANES = 8; /* that share a summary */
constexpr int SPAN = THREADS / LANES * WINDOW_SUMMARY_SAMPLES;

/* Only whole summaries are made, so those of one segment end before those of the next begin. */
__global__ void __launch_bounds__(THREADS) summarise(const __grid_constant__ window_launch launch) {
    using math = precision<double>;
    uint32_t offset;
    segment in = segment_of_block(launch.segments, blockIdx.x, SPAN, offset);
    offset += threadIdx.x / LANES * WINDOW_SUMMARY_SAMPLES;
    bool is_whole = in.begin + offset + WINDOW_SUMMARY_SAMPLES < in.limit;
    double pivot = 0;
    math::moments part = {};
    if (is_whole)
        with_samples<double>(launch.dtype, in, in.begin + offset, [&](auto x) {
            pivot = x[0];
            part = math::moments_start(pivot, 0);
            x.data += threadIdx.x % LANES;
#pragma unroll
            for (int i = 0; i < WINDOW_SUMMARY_SAMPLES; i += LANES)
                part = math::moments_add(part, pivot, x[i]);
        });
    part = math::join_lanes<LANES>(part);
    if (is_whole && threadIdx.x % LANES == 0)
        launch.summaries[in.position / WINDOW_SUMMARY_SAMPLES + offset / WINDOW_SUMMARY_SAMPLES] = {
            part.low, part.high, part.sum, part.squares, pivot};
}

} // namespace

cudaError_t window_launch_summaries(const window_launch *launch, const tile *tile,
                                    cudaStream_t stream) {
    /* The last segment's context gets the extra blocks. */
    uint32_t blocks = span_block_count(tile, SPAN) + divide_up(launch->window, SPAN);
    summarise<<<blocks, THREADS, 0, stream>>>(*launch);
    return cudaGetLastError();
}
