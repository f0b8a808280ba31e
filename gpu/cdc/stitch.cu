/* Follows the true chain until it meets the walks. Where it never does, the lengths repeat, and it
 * guesses ahead. */
#include "gpu/cdc/chain.cuh"

namespace {

constexpr int FINAL_EXIT = (PASSES - 1) % 2;
constexpr int THREADS = 512;
constexpr int LONGEST_CYCLE = 256;
constexpr int LONGEST_MATCH = 64;
constexpr unsigned HISTORY = CDC_HISTORY;
static_assert(HISTORY == THREADS && LONGEST_CYCLE + LONGEST_MATCH < HISTORY);
/* One block tests fewer guesses than these in the time that a pause takes. */
constexpr int PAUSE_STEPS = 4 * THREADS;
constexpr int32_t PAUSED = INT_MAX;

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

    /* The number of chunks after which the latest lengths repeat best, or 0. A cycle must have come
     * round twice, or else each odd length in a run would be expected again and again. */
    __device__ int cycle() const {
        int lag = threadIdx.x + 1, match = 0;
        while (lag <= LONGEST_CYCLE && match < LONGEST_MATCH && lag + match + 1 < count &&
               length(match) == length(match + lag))
            match++;
        bool repeats = match >= min(lag, LONGEST_MATCH);
        int best = block_min(repeats ? (LONGEST_MATCH - match) * THREADS + lag : INT_MAX);
        return best == INT_MAX ? 0 : best % THREADS;
    }
};

/* Guesses at the cuts to come. A cycle goes on. Failing that, so does a run of the longest chunks,
 * even after an odd one. Otherwise every guess lies past the end. */
struct forecast {
    const history &past;
    int cycle;
    int32_t stride = INT_MAX;

    __device__ forecast(const history &past, int cycle, int32_t most) : past(past), cycle(cycle) {
        for (int steps = 0; steps < 2 && steps + 1 < past.count; steps++)
            if (past.length(steps) == most)
                stride = most;
    }

    __device__ int64_t guess(int steps) const {
        if (cycle == 0)
            return past.back(0) + (int64_t)steps * stride;
        return past.back(cycle - steps % cycle) +
               (int64_t)(steps / cycle + 1) * (past.back(0) - past.back(cycle));
    }

    /* Finds the cut that would follow a guess, and returns whether that is the next guess. */
    __device__ bool holds(const chain &chain, int step, int32_t &cut) const {
        int64_t start = guess(step);
        cut = start < chain.part.last_cut ? chain.next(start, 0, chain.part.last_cut) : NO_CUT;
        return cut != NO_CUT && cut == guess(step + 1);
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

/* So many guesses in a row are true cuts. After them comes this one, or NO_CUT, or PAUSED. */
struct leap {
    int steps;
    int32_t cut;
};

__device__ leap test_guesses(const chain &chain, const forecast &forecast, int proven,
                             bool may_pause) {
    __shared__ int32_t reached;
    for (;; proven += THREADS) {
        int32_t cut;
        bool holds = forecast.holds(chain, proven + threadIdx.x, cut);
        int first_wrong = block_min(holds ? INT_MAX : threadIdx.x);
        if (first_wrong != INT_MAX) {
            if (threadIdx.x == first_wrong)
                reached = cut;
            __syncthreads();
            return {proven + first_wrong, reached};
        }
        if (may_pause && forecast.guess(PAUSE_STEPS) < chain.part.last_cut)
            return {0, PAUSED};
    }
}

__global__ void __launch_bounds__(WALK_THREADS, 16)
    test_all_guesses(const __grid_constant__ cdc_launch launch) {
    chain chain(launch, share_rule(launch.rule), launch.segments.one, 0);
    history past = {launch.pause->ring, launch.pause->count};
    forecast forecast(past, launch.pause->cycle, launch.rule.most);
    int step = blockIdx.x * WALK_THREADS + threadIdx.x;
    int32_t cut;
    int first_wrong = block_min(forecast.holds(chain, step, cut) ? INT_MAX : step);
    if (threadIdx.x == 0 && first_wrong != INT_MAX)
        atomicMin(&launch.pause->proven, first_wrong);
}

/* Writes a leap's cuts to the cells, in place of the walks', and to the history. */
__device__ void take(const chain &chain, const forecast &forecast, leap leap, history &past) {
    const int own = threadIdx.x;
    int count = leap.steps + (leap.cut != NO_CUT);
    for (int32_t cell = chain.cells_to(past.back(0)) + own,
                 limit = chain.cells_to(leap.cut != NO_CUT ? leap.cut : chain.part.last_cut);
         cell < limit; cell += THREADS)
        chain.cells[cell] = 0;
    __syncthreads();
    int32_t latest = NO_CUT;
    for (int step = own; step < count; step += THREADS)
        chain.put(latest = step < leap.steps ? forecast.guess(step + 1) : leap.cut);
    __syncthreads();
    if (latest != NO_CUT)
        past.ring[(past.count + own) % HISTORY] = latest;
    past.count += count;
    __syncthreads();
}

/* Makes the cells true from `start` on, and returns where the open chunk starts. Each round moves
 * on by a cut or more. Given PAUSED, it goes on from where it returned that. */
__device__ int32_t follow(const chain &chain, int32_t start) {
    __shared__ int32_t ring[HISTORY];
    cdc_pause &pause = *chain.launch.pause;
    const bool resumes = start == PAUSED;
    ring[threadIdx.x] = resumes ? pause.ring[threadIdx.x] : start;
    history past = {ring, resumes ? pause.count : 1};
    for (int met_in = start == 0 ? 0 : -1, proven = resumes ? pause.proven : 0;; proven = 0) {
        if (met_in >= 0) {
            int span = last_linked(chain, met_in);
            start = chain.walks[span].exits[FINAL_EXIT];
            if (span + 1 == chain.span_count)
                return start;
            ring[threadIdx.x] = start;
            past.count = 1;
        }
        __syncthreads();
        forecast forecast(past, past.cycle(), chain.rule.most);
        leap leap = test_guesses(chain, forecast, proven, !resumes && gridDim.x == 1);
        if (leap.cut == PAUSED) {
            pause.ring[threadIdx.x] = ring[threadIdx.x];
            if (threadIdx.x == 0) {
                pause.count = past.count;
                pause.cycle = forecast.cycle;
                pause.proven = chain.launch.cell_count;
            }
            return PAUSED;
        }
        bool has_met = __syncthreads_or(leap.cut != NO_CUT && chain.has(leap.cut));
        met_in = has_met ? (leap.cut - 1) / chain.span : -1;
        take(chain, forecast, leap, past);
        if (leap.cut == NO_CUT)
            return past.back(0);
    }
}

__global__ void __launch_bounds__(THREADS, 2)
    stitch(const __grid_constant__ cdc_launch launch, int32_t first_start) {
    uint32_t index = blockIdx.x;
    segment whole = segment_number(launch.segments, index);
    chain chain(launch, share_rule(launch.rule), whole, index);
    int32_t start = index ? 0 : first_start;
    if (chain.span_count > 0)
        start = follow(chain, start);
    if (threadIdx.x != 0)
        return;
    if (whole.is_last && segment_length(&whole) > 0)
        chain.cells[chain.cells_to(chain.part.last_cut)] = whole.position + segment_length(&whole);
    if (index + 1 == launch.segments.count) {
        launch.selection->is_paused = start == PAUSED;
        launch.selection->open_start = start;
    }
}

} // namespace

cudaError_t cdc_launch_selection(const cdc_launch *launch, int32_t start, cudaStream_t stream) {
    stitch<<<launch->segments.count, THREADS, 0, stream>>>(*launch, start);
    return cdc_launch_listing(launch, stream);
}

cudaError_t cdc_resume_selection(const cdc_launch *launch, cudaStream_t stream) {
    uint32_t blocks = divide_up(launch->cell_count, WALK_THREADS);
    test_all_guesses<<<blocks, WALK_THREADS, 0, stream>>>(*launch);
    return cdc_launch_selection(launch, PAUSED, stream);
}
