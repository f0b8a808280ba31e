#include "gpu/marks/select.h"
#include "gpu/shift/cpu_span.h"
#include "gpu/shift/shift.h"
#include "gpu/stats/stats.h"

enum {
    /* In the steps that a slot's patience counts. */
    SAMPLE_COST = 8,
    SCORE_COST = 64,
};

struct traits shift_traits(const struct recipe *recipe) {
    const struct shift_params *params = &recipe->params.shift;
    /* A rival is up to a window away, and its own windows reach one further. */
    uint64_t context = 2 * params->max_window + SPIKE_REACH + 1;
    return (struct traits){
        .behind = context,
        .ahead = context,
        .is_chained = lengths_are_limited(&params->lengths),
        .tally_size = params->stats ? STATS_TALLY_SIZE : 0,
        .cpu_nanoseconds = 25,
    };
}

static struct footprint footprint(const struct recipe *recipe) {
    struct memory_cost host = {sizeof(struct span_scratch) +
                                   claim_bytes(0, recipe->params.shift.max_window),
                               8 * sizeof(claim) + 1 + SELECTION_BITS_PER_ELEMENT};
    return stats_add_footprint((struct footprint){.host = host}, recipe);
}

/* A score needs a quarter of each window to be present, so one of more than twice the input's
 * length gives none. Leaving those out keeps a short input from paying for their margins. */
static int longest_useful_window(const struct shift_params *params, const struct segment *in) {
    uint64_t window = params->max_window;
    while (in->is_last && window > GAP_LENGTH && window > 2 * in->end)
        window /= 2;
    return (int)window;
}

/* `claims` and `marks` are at the segment's `begin`. Returns how many pairs it scored. */
static uint64_t mark_segment(struct shift_span span, claim *claims, uint64_t *marks) {
    static shift_span_claimer *const claimers[ISA_COUNT] = {ISA_COPIES(shift_claim_span)};
    int max_window = span.max_window =
        longest_useful_window(&span.recipe->params.shift, span.segment);
    int longest = SPAN_SAMPLES - 2 * max_window;
    struct range range = claim_range_of(span.segment, max_window);
    uint64_t scored = 0;
    for (int at = range.from; at < range.to; at += longest) {
        span.first = span.segment->begin + (uint64_t)(int64_t)at;
        span.count = range.to - at < longest ? range.to - at : longest;
        span.claims = claims + at;
        scored += claimers[isa_best()](&span);
    }
    int length = (int)segment_length(span.segment);
    for (int i = 0; i < length; i++)
        if (shift_ends_chunk(claims, range, i))
            marks[i / WORD_BITS] |= (uint64_t)1 << i % WORD_BITS;
    return scored;
}

static bool mark(struct slot *slot, struct tile *tile, struct error *error) {
    (void)error;
    const struct shift_params *params = &tile->recipe->params.shift;
    uint64_t *marks = memset(arena_take(&slot->host, tile->positions / 8), 0, tile->positions / 8);
    /* The rest of the arena is only needed until the marks are final. */
    struct arena rest = slot->host;
    struct shift_span span = {.recipe = tile->recipe,
                              .scratch = arena_take(&rest, sizeof(struct span_scratch))};
    claim *claims = arena_take(&rest, claim_bytes(tile->positions, params->max_window));
    uint64_t cost = (uint64_t)tile->positions * SAMPLE_COST;
    for (uint32_t i = 0; i < tile->segment_count; i++) {
        uint32_t position = (span.segment = &tile->segments[i])->position;
        cost += SCORE_COST * mark_segment(span, claims + params->max_window + position,
                                          marks + position / WORD_BITS);
    }
    /* No data is so costly that the work done is worth throwing away: the advice is enough. */
    tile_weigh(tile, cost, slot->patience);
    select_ahead(slot, tile, marks, &params->lengths);
    return true;
}

const struct stages shift_on_cpu = {footprint, mark, select_in_turn, stats_describe_on_cpu,
                                    stats_join};
