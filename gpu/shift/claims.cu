/* Gives each block a span, in the fastest memory that holds it. */
#include "gpu/shift/block.cuh"

namespace {

/* Span 0 is the margin before the tile, and the last segment runs on into the one after it. */
template <int THREADS, int OWNED, bool IS_SHARED>
__global__ void __launch_bounds__(THREADS, THREADS == SHIFT_SHARED_WINDOW ? 3 : 1)
    claim_spans(const __grid_constant__ shift_launch launch,
                const __grid_constant__ screens screens, uint32_t spans) {
    int longest = THREADS * OWNED - 2 * launch.max_window;
    uint32_t number = blockIdx.x;
    do {
        uint32_t offset;
        segment in = segment_of_block(launch.segments, max(number, 1U) - 1, longest, offset);
        range claimed = claim_range_of(&in, launch.max_window);
        int from = number ? (int)offset : claimed.from;
        int count = number ? min(claimed.to - from, longest) : -from;
        if (count > 0)
            block<THREADS, OWNED, IS_SHARED>::claim_span(launch, screens, in, from, count);
    } while (!IS_SHARED && (number += gridDim.x) < spans);
}

template <int THREADS, int OWNED> constexpr int SPACE = sizeof(workspace<THREADS * OWNED>);

template <int THREADS, int OWNED, bool IS_SHARED>
cudaError_t launch_with(const shift_launch &launch, const tile *tile, cudaStream_t stream) {
    screens screens;
    for (size_t level = 0; level < COUNT_OF(screens.at); level++)
        screens.at[level] = screen_for(1 << level, launch.threshold);
    uint32_t spans = span_block_count(tile, THREADS * OWNED - 2 * launch.max_window) + 2;
    uint32_t blocks =
        IS_SHARED ? spans : (uint32_t)min_u64(spans, launch.scratch_bytes / SPACE<THREADS, OWNED>);
    int shared_bytes = IS_SHARED ? SPACE<THREADS, OWNED> : 0;
    auto kernel = claim_spans<THREADS, OWNED, IS_SHARED>;
    cudaError_t status =
        cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes);
    if (status != cudaSuccess)
        return status;
    kernel<<<blocks, THREADS, shared_bytes, stream>>>(launch, screens, spans);
    return cudaGetLastError();
}

} // namespace

cudaError_t shift_launch_claims(const shift_launch *launch, const tile *tile, int gpu,
                                cudaStream_t stream) {
    int shared_bytes;
    cudaError_t status =
        cudaDeviceGetAttribute(&shared_bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin, gpu);
    if (status != cudaSuccess)
        return status;
    /* A block has a thread for each sample of its longest window. */
    constexpr int FEW = SHIFT_SHARED_WINDOW, MANY = SHIFT_WINDOW_LIMIT;
    static_assert(SPACE<FEW, 4> <= 64 << 10 && SPACE<MANY, 4> <= SHIFT_SCRATCH_BYTES);
    auto for_short =
        shared_bytes >= SPACE<FEW, 5> ? launch_with<FEW, 5, true> : launch_with<FEW, 4, true>;
    auto for_long =
        shared_bytes >= SPACE<MANY, 4> ? launch_with<MANY, 4, true> : launch_with<MANY, 4, false>;
    return (launch->max_window <= SHIFT_SHARED_WINDOW ? for_short : for_long)(*launch, tile,
                                                                              stream);
}
