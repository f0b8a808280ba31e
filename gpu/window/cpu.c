#include <string.h>

#include "gpu/marks/select.h"
#include "gpu/stats/stats.h"
#include "gpu/window/cpu_span.h"
#include "gpu/window/cpu_ties.h"
#include "gpu/window/window.h"

struct traits window_traits(const struct recipe *recipe) {
    const struct window_params *params = &recipe->params.window;
    return (struct traits){
        .behind = 1,
        .ahead = params->window,
        .is_chained = lengths_are_limited(&params->lengths),
        .tally_size = params->stats ? STATS_TALLY_SIZE : 0,
        .cpu_nanoseconds = params->stats ? 2 : 1,
    };
}

enum {
    SPILL_BYTES = 16
};

static uint64_t scratch_bytes(uint64_t window) {
    return WINDOW_SPAN_ROWS * window_span_stride(window) * sizeof(double);
}

static uint64_t tie_bytes(uint64_t window) {
    return window_span_limit(window) / 8 + SPILL_BYTES;
}

static struct footprint footprint(const struct recipe *recipe) {
    uint64_t window = recipe->params.window.window;
    struct memory_cost host = {scratch_bytes(window) + tie_bytes(window),
                               1 + SELECTION_BITS_PER_ELEMENT};
    return stats_add_footprint((struct footprint){.host = host}, recipe);
}

/* Adds the ties that turn out to be marks. Stops when the judge has taken `patience` steps, and
 * returns how many starts it got through. */
static uint64_t break_ties(const struct window_span *span, struct tie_judge *judge,
                           uint64_t patience) {
    for (uint64_t i = 0; i < bitmap_words(span->count); i++) {
        for (uint64_t ties = span->ties[i]; ties; ties &= ties - 1) {
            int bit = __builtin_ctzll(ties);
            uint64_t start = i * WORD_BITS + (uint64_t)bit;
            if (start >= span->count || !window_fits(span->segment, span->first + start,
                                                     span->recipe->params.window.window))
                break;
            if (judge->steps > patience)
                return start;
            span->marks[i] |= (uint64_t)tie_judge_decide(judge, span->first + start) << bit;
        }
    }
    return span->count;
}

/* Returns how many starts it got through, which is fewer than all if it ran out of patience. */
static uint64_t mark_segment(struct window_span span, uint64_t *marks, struct tie_judge *judge,
                             uint64_t patience) {
    static window_span_marker *const markers[ISA_COUNT] = {ISA_COPIES(window_mark_span)};
    uint64_t length = segment_length(span.segment);
    uint32_t span_limit = window_span_limit(span.recipe->params.window.window);
    judge->segment = span.segment;
    judge->count = judge->lag = 0;
    for (uint64_t done = 0; done < length; done += span.count) {
        span.first = span.segment->begin + done;
        span.count = (uint32_t)min_u64(span_limit, length - done);
        span.marks = marks + done / WORD_BITS;
        /* Or each of many short inputs would cost a whole window. */
        if (!window_fits(span.segment, span.first, span.recipe->params.window.window)) {
            memset(span.marks, 0, bitmap_words(span.count) * sizeof *marks);
            continue;
        }
        if (!markers[isa_best()](&span))
            continue;
        uint64_t decided = break_ties(&span, judge, patience);
        if (decided < span.count)
            return done + decided;
    }
    if (length > 0) {
        uint64_t *word = &marks[(length - 1) / WORD_BITS];
        uint64_t last = (uint64_t)1 << (length - 1) % WORD_BITS;
        *word = (*word & (last | (last - 1))) | (span.segment->is_last ? last : 0);
    }
    return length;
}

static bool mark(struct slot *slot, struct tile *tile, struct error *error) {
    (void)error;
    const struct window_params *params = &tile->recipe->params.window;
    uint64_t *marks = arena_take(&slot->host, tile->positions / 8 + SPILL_BYTES);
    struct window_span span = {
        .recipe = tile->recipe,
        .ties = arena_take(&slot->host, tie_bytes(params->window)),
        .scratch = arena_take(&slot->host, scratch_bytes(params->window)),
    };
    struct tie_judge judge = {.recipe = tile->recipe, .samples = span.scratch};
    uint64_t patience = tile_patience(tile, slot->patience);
    for (uint32_t i = 0; i < tile->segment_count; i++) {
        const struct segment *segment = span.segment = &tile->segments[i];
        uint64_t done = mark_segment(span, marks + segment->position / WORD_BITS, &judge, patience);
        if (done < segment_length(segment)) {
            tile_refuse(tile, segment->position + done);
            return true;
        }
    }
    tile_weigh(tile, judge.steps, patience);
    select_ahead(slot, tile, marks, &params->lengths);
    return true;
}

const struct stages window_on_cpu = {footprint, mark, select_in_turn, stats_describe_on_cpu,
                                     stats_join};
