/* Turns claims into marks. */
#include "gpu/shift/kernels.h"

namespace {

constexpr int THREADS = 256, SPAN = 8 * THREADS;

__global__ void __launch_bounds__(THREADS)
    mark_winners(const __grid_constant__ shift_launch launch) {
    uint32_t start;
    segment in = segment_of_block(launch.segments, blockIdx.x, SPAN, start);
    int length = (int)segment_length(&in);
    int limit = min((int)start + SPAN, (int)round_up(length, WORD_BITS));
    range claimed = claim_range_of(&in, launch.max_window);
    const claim *claims = launch.claims + in.position;
    /* Nearly all claims are 0. Fetching a thread's share at once hides the latency. */
    claim any = 0;
#pragma unroll
    for (int k = 0, offset = (int)(start + threadIdx.x); k < SPAN / THREADS; k++, offset += THREADS)
        any |= offset + 1 < claimed.to ? claims[offset + 1] : offset < length;
    for (int offset = (int)(start + threadIdx.x); offset < limit; offset += THREADS) {
        uint32_t marks =
            __ballot_sync(~0U, any && offset < length && shift_ends_chunk(claims, claimed, offset));
        if (offset % 32 == 0)
            launch.marks[(in.position + offset) / 32] = marks;
    }
}

} // namespace

cudaError_t shift_launch_marks(const shift_launch *launch, const tile *tile, cudaStream_t stream) {
    mark_winners<<<span_block_count(tile, SPAN), THREADS, 0, stream>>>(*launch);
    return cudaGetLastError();
}
