/* Walks each span from a guess, and then again from where its neighbour ended. */
#include "gpu/cdc/chain.cuh"
#include "gpu/cuda/warp.cuh"

namespace {

constexpr int SPREAD_THREADS = 2048;

__global__ void __launch_bounds__(WALK_THREADS, 16)
    walk(const __grid_constant__ cdc_launch launch, int pass, uint32_t spread) {
    const cdc_rule &rule = share_rule(launch.rule);
    if (threadIdx.x % spread != 0)
        return;
    uint32_t id = (blockIdx.x * WALK_THREADS + threadIdx.x) / spread, span = launch.span, index;
    segment whole = find_segment(
        launch.segments, [=](uint32_t position, uint32_t i) { return position / span + i <= id; },
        index);
    chain chain(launch, rule, whole, index);
    int32_t number = id - (chain.walks - launch.walks);
    if (number >= chain.span_count)
        return;
    cdc_walk &own = chain.walks[number];
    int32_t after = number * chain.span, last = min(after + chain.span, chain.part.last_cut);
    int32_t start = pass && number ? chain.walks[number - 1].exits[1 - pass % 2] : after;
    if (pass) {
        own.exits[pass % 2] = own.exits[1 - pass % 2];
        if (start == own.entry)
            return;
    }
    own.entry = start;
    for (int32_t cell = chain.cells_to(after);; cell++) {
        int32_t cut = chain.next(start, after, last);
        int32_t limit = cut == NO_CUT ? chain.cells_to(last) : chain.cells_to(cut) - 1;
        for (; pass && cell < limit; cell++)
            chain.cells[cell] = 0;
        if (cut == NO_CUT)
            break;
        if (pass && chain.has(cut))
            return;
        chain.put(start = cut);
    }
    own.exits[pass % 2] = start;
}

} // namespace

cudaError_t cdc_launch_walks(const cdc_launch *launch, cudaStream_t stream) {
    uint32_t spans = launch->positions / launch->span + launch->segments.count;
    /* The walks of a warp wait for each other, so a few are better spread over many warps. */
    uint32_t spread = 1;
    while (spread < WARP && spans * spread < SPREAD_THREADS)
        spread *= 2;
    uint32_t blocks = divide_up(spans * spread, WALK_THREADS);
    for (int pass = 0; pass < PASSES; pass++)
        walk<<<blocks, WALK_THREADS, 0, stream>>>(*launch, pass, spread);
    return cudaGetLastError();
}
