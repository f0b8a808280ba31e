#include "gpu/marks/collect.h"
#include "gpu/stats/stats.h"
#include "gpu/window/kernels.h"
#include "gpu/window/window.h"

enum {
    LEAST_TIES = 4096
};

static uint64_t summary_bytes(uint64_t samples) {
    return (samples / WINDOW_SUMMARY_SAMPLES + 1) * sizeof(struct window_summary);
}

static struct footprint footprint(const struct recipe *recipe) {
    /* Beside the marks, summaries take 1.25 bits an element and doubtful spans at most half of one.
     * The ties get what is left of the slot. Collecting reuses all three. */
    uint64_t fixed = summary_bytes(recipe->params.window.window) + LEAST_TIES * sizeof(uint32_t);
    return stats_add_footprint(
        (struct footprint){{fixed, max_u64(3, COLLECT_DEVICE_BITS)}, {0, COLLECT_HOST_BITS}},
        recipe);
}

/* A tile's way through the tiers. */
struct marking {
    struct slot *slot;
    struct tile *tile;
    struct window_launch launch;
    struct mirror backlog;
    bool is_summarised;
};

enum tier {
    SINGLE = WINDOW_SINGLE_SPAN,
    DOUBLE = WINDOW_DOUBLE_SPAN
};

static uint32_t count_spans(const struct marking *marking, enum tier tier) {
    return span_block_count(marking->tile, window_span(marking->launch.window, tier));
}

/* Runs a tier, and fetches what it leaves undecided. */
static bool run_tier(struct marking *marking, enum tier tier, uint32_t blocks,
                     struct error *error) {
    struct slot *slot = marking->slot;
    if (!marking->is_summarised && window_summarised(marking->launch.window, tier)) {
        marking->is_summarised = true;
        if (!cuda_check(window_launch_summaries(&marking->launch, marking->tile, slot->stream),
                        "summarising samples", error))
            return false;
    }
    cudaError_t status = tier == SINGLE
                             ? window_launch_single(&marking->launch, blocks, slot->stream)
                             : window_launch_double(&marking->launch, blocks, slot->stream);
    return cuda_check(status, "marking", error) &&
           cuda_fetch(slot, marking->backlog, sizeof(struct window_backlog), error);
}

static bool run_fast_tiers(struct marking *marking, struct error *error) {
    const struct window_backlog *backlog = marking->backlog.host;
    if (!marking->launch.doubtful_spans)
        return run_tier(marking, DOUBLE, count_spans(marking, DOUBLE), error);
    return run_tier(marking, SINGLE, count_spans(marking, SINGLE), error) &&
           (backlog->doubtful_spans == 0 ||
            run_tier(marking, DOUBLE, backlog->doubtful_spans, error));
}

static bool mark(struct slot *slot, struct tile *tile, struct error *error) {
    const struct window_params *params = &tile->recipe->params.window;
    struct mirror marks = cuda_take_mirror(slot, tile->positions / 8);
    struct marking marking = {
        .slot = slot,
        .tile = tile,
        .backlog = cuda_take_mirror(slot, sizeof(struct window_backlog)),
    };
    /* The rest of the device's arena is only needed until the marks are final. */
    struct arena rest = slot->device;
    struct window_launch *launch = &marking.launch;
    *launch = (struct window_launch){
        .segments = segment_table_of(slot, tile),
        .dtype = tile->recipe->dtype,
        .window = (uint32_t)params->window,
        .threshold = params->threshold,
        .marks = marks.device,
        .backlog = marking.backlog.device,
    };
    if (window_summarised(launch->window, DOUBLE))
        launch->summaries = arena_take(&rest, summary_bytes(tile->positions + params->window));
    /* A small tile waits on latency alone, so it saves a round by starting in double. */
    if (!slot->is_small && dtype_size(launch->dtype) <= sizeof(float))
        launch->doubtful_spans = arena_take(&rest, tile->positions / WORD_BITS * sizeof(uint32_t));
    launch->ties = arena_take(&rest, 0);
    launch->tie_limit = (uint32_t)((rest.size - rest.used) / sizeof(uint32_t));
    if (!cuda_zero(slot, marking.backlog, sizeof(struct window_backlog), error) ||
        !run_fast_tiers(&marking, error))
        return false;

    uint32_t ties = ((const struct window_backlog *)marking.backlog.host)->ties;
    if (tile_weigh(
            tile, ties,
            tile_patience(tile, min_u64(launch->tie_limit, slot->patience / params->window)))) {
        tile_refuse(tile, tile->advice);
        return true;
    }
    if (ties &&
        !(cuda_check(window_launch_ties(launch, ties, slot->stream), "breaking ties", error) &&
          cuda_wait(slot, error)))
        return false;
    return collect_marks(slot, tile, marks, &params->lengths, error);
}

const struct stages window_on_cuda = {footprint, mark, select_in_turn, stats_describe_on_cuda,
                                      stats_join};
