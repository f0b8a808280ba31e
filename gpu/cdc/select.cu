/* Selection. Walks from different starts soon meet, and agree from there on. So each span is walked
 * from a guess, and then again from where its neighbour ended. Stitching follows the true chain
 * until it meets those walks. Where it never does, the lengths repeat, and it guesses ahead. */
#include "gpu/cdc/kernels.h"

#include <cub/block/block_scan.cuh>

namespace {

constexpr int WALK_THREADS = 64;
constexpr int PASSES = 3;
constexpr int FINAL_EXIT = (PASSES - 1) % 2;
constexpr int THREADS = 512;
constexpr int HISTORY = 1024;
constexpr int LONGEST_CYCLE = 256;
constexpr int LONGEST_MATCH = 64;

/* One segment's cuts. */
struct chain {
    const cdc_launch &launch;
    const cdc_rule &rule;
    cdc_segment part;
    uint32_t position;
    uint32_t *cells;
    cdc_walk *walks;
    int32_t span, span_count;

    __device__ chain(const cdc_launch &launch, const cdc_rule &rule, const segment &whole,
                     uint32_t index)
        : launch(launch), rule(rule), part(cdc_segment_of(&whole, index)), position(whole.position),
          cells(launch.cells + position / rule.least + 2 * index),
          walks(launch.walks + position / launch.span + index), span(launch.span),
          span_count((max(part.last_cut, 0) + span - 1) / span) {
    }

    __device__ int32_t next(int32_t start, int32_t after, int32_t last) const {
        return next_cut(&rule, launch.maps, &part, start, max(start, after), last);
    }

    /* How many cells the cuts up to this one can take. */
    __device__ int32_t cells_to(int32_t cut) const {
        return (max(cut, 0) + rule.least - 1) / rule.least;
    }

    __device__ bool has(int32_t cut) const {
        return cells[cells_to(cut) - 1] == position + cut;
    }

    __device__ void put(int32_t cut) const {
        cells[cells_to(cut) - 1] = position + cut;
    }
};

/* Threads index the gear table apart, which constant memory would serve one by one. */
__device__ const cdc_rule &share_rule(const cdc_rule &rule) {
    __shared__ cdc_rule shared;
    for (uint32_t i = threadIdx.x; i < sizeof rule / sizeof(uint64_t); i += blockDim.x)
        ((uint64_t *)&shared)[i] = ((const uint64_t *)&rule)[i];
    __syncthreads();
    return shared;
}

__global__ void __launch_bounds__(WALK_THREADS)
    walk(const __grid_constant__ cdc_launch launch, int pass) {
    const cdc_rule &rule = share_rule(launch.rule);
    uint32_t id = blockIdx.x * WALK_THREADS + threadIdx.x, span = launch.span, index;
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

__device__ int block_min(int value) {
    __shared__ int least;
    if (threadIdx.x == 0)
        least = INT_MAX;
    __syncthreads();
    if (value != INT_MAX)
        atomicMin(&least, value);
    __syncthreads();
    value = least;
    __syncthreads();
    return value;
}

/* The latest cuts of the true chain, none left out. */
struct history {
    int32_t *ring;
    int count;

    __device__ int32_t back(int steps) const {
        return ring[(count - 1 - steps) % HISTORY];
    }

    __device__ int32_t length(int steps) const {
        return back(steps) - back(steps + 1);
    }

    /* The number of chunks after which the latest lengths repeat best, or 0. */
    __device__ int cycle() const {
        int lag = threadIdx.x + 1, match = 0;
        while (lag <= LONGEST_CYCLE && match < LONGEST_MATCH && lag + match + 1 < count &&
               length(match) == length(match + lag))
            match++;
        int best = block_min(match ? (LONGEST_MATCH - match) * THREADS + lag : INT_MAX);
        return best == INT_MAX ? 0 : best % THREADS;
    }

    __device__ int64_t guess(int cycle, int steps) const {
        if (steps == 0 || cycle == 0)
            return steps ? INT_MAX : back(0);
        return back(cycle - steps % cycle) + (int64_t)(steps / cycle + 1) * (back(0) - back(cycle));
    }
};

/* The last span, from this one on, up to which each walk began where the one before it ended. */
__device__ int last_linked(const chain &chain, int span) {
    for (;; span += THREADS) {
        int own = span + threadIdx.x;
        bool is_last = own + 1 == chain.span_count ||
                       (own + 1 < chain.span_count &&
                        chain.walks[own].exits[FINAL_EXIT] != chain.walks[own + 1].entry);
        int found = block_min(is_last ? own : INT_MAX);
        if (found != INT_MAX)
            return found;
    }
}

/* Makes the cells true from `start` on, and returns where the open chunk starts. Each round moves
 * on by a cut or more. */
__device__ int32_t follow(const chain &chain, int32_t start) {
    __shared__ int32_t ring[HISTORY];
    __shared__ int32_t outcome;
    const int own = threadIdx.x;
    const int32_t last = chain.part.last_cut;
    history history = {ring, 0};
    int met_in = start == 0 ? 0 : -1;
    for (;;) {
        if (met_in >= 0) {
            int span = last_linked(chain, met_in);
            start = chain.walks[span].exits[FINAL_EXIT];
            if (span + 1 == chain.span_count)
                return start;
            history.count = 0;
        }
        if (history.count == 0) {
            if (own == 0)
                ring[0] = start;
            history.count = 1;
        }
        __syncthreads();
        int cycle = history.cycle();
        int64_t guess = history.guess(cycle, own);
        int32_t cut = own == 0 || guess < last ? chain.next(guess, 0, last) : NO_CUT;
        bool holds = cut != NO_CUT && cut == history.guess(cycle, own + 1) && own + 1 < THREADS;
        int front = block_min(holds ? INT_MAX : own);
        if (own == front)
            outcome = cut != NO_CUT && chain.has(cut) ? -cut : cut;
        __syncthreads();
        int32_t reached = abs(outcome);
        met_in = outcome < 0 ? (reached - 1) / chain.span : -1;
        for (int32_t cell = chain.cells_to(start) + own,
                     limit = chain.cells_to(reached ? reached : last);
             cell < limit; cell += THREADS)
            chain.cells[cell] = 0;
        __syncthreads();
        if (own <= front && cut != NO_CUT) {
            chain.put(cut);
            ring[(history.count + own) % HISTORY] = cut;
        }
        history.count += front + (reached != NO_CUT);
        __syncthreads();
        start = history.back(0);
        if (reached == NO_CUT)
            return start;
    }
}

__global__ void __launch_bounds__(THREADS)
    stitch(const __grid_constant__ cdc_launch launch, int32_t first_start) {
    uint32_t index = blockIdx.x;
    segment whole = launch.segments.all ? launch.segments.all[index] : launch.segments.one;
    chain chain(launch, share_rule(launch.rule), whole, index);
    int32_t start = index ? 0 : first_start;
    if (chain.span_count > 0)
        start = follow(chain, start);
    if (threadIdx.x != 0)
        return;
    if (whole.is_last && segment_length(&whole) > 0)
        chain.cells[chain.cells_to(chain.part.last_cut)] = whole.position + segment_length(&whole);
    if (index + 1 == launch.segments.count)
        launch.selection->open_start = start;
}

__device__ uint32_t count_cuts(uint4 cells) {
    return (cells.x != 0) + (cells.y != 0) + (cells.z != 0) + (cells.w != 0);
}

/* Each block counts the cuts before its own again, which is quicker than a second launch. */
__global__ void __launch_bounds__(THREADS)
    list_cuts(const uint4 *cells, uint32_t count, uint32_t *list, uint32_t *host_list,
              uint32_t *total_out) {
    using scan = cub::BlockScan<uint64_t, THREADS>;
    __shared__ scan::TempStorage storage;
    uint32_t first = blockIdx.x * THREADS, before = 0;
#pragma unroll 8
    for (uint32_t i = threadIdx.x; i < first; i += THREADS)
        before += count_cuts(cells[i]);
    uint4 own = first + threadIdx.x < count ? cells[first + threadIdx.x] : uint4{};
    uint64_t prefix, total;
    scan(storage).ExclusiveSum((uint64_t)before << 32 | count_cuts(own), prefix, total);
    uint32_t base = total >> 32, at = base + (uint32_t)prefix, limit = base + (uint32_t)total;
    for (uint32_t cell : {own.x, own.y, own.z, own.w})
        if (cell)
            list[at++] = cell - 1;
    __syncthreads();
    for (uint32_t i = base + threadIdx.x; i < limit; i += THREADS)
        host_list[i] = list[i];
    if (blockIdx.x + 1 == gridDim.x && threadIdx.x == 0)
        *total_out = limit;
}

} // namespace

cudaError_t cdc_launch_walks(const cdc_launch *launch, cudaStream_t stream) {
    uint32_t spans = launch->positions / launch->span + launch->segments.count;
    for (int pass = 0; pass < PASSES; pass++)
        walk<<<divide_up(spans, WALK_THREADS), WALK_THREADS, 0, stream>>>(*launch, pass);
    return cudaGetLastError();
}

cudaError_t cdc_launch_selection(const cdc_launch *launch, int32_t start, cudaStream_t stream) {
    uint32_t quads = launch->cell_count / 4;
    stitch<<<launch->segments.count, THREADS, 0, stream>>>(*launch, start);
    list_cuts<<<divide_up(quads, THREADS), THREADS, 0, stream>>>(
        (const uint4 *)launch->cells, quads, launch->list, launch->host_list,
        &launch->selection->count);
    return cudaGetLastError();
}
