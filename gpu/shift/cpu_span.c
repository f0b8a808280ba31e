/* A loop that the compiler vectorises treats every pair as whole. Where many are not, or pass the
 * screen, a costlier one follows. The few that are left are then taken one by one. */
#include "gpu/shift/cpu_span.h"

#include "protocol/load.h"

/* Up to one pair in this many, taking them one by one is quicker than a second loop. */
enum {
    FEW_PAIRS_SHARE = 16
};

static inline struct sketch get(const struct sketches *all, int i) {
    return (struct sketch){all->mean[i], all->scatter[i], all->roughness[i], all->quantum[i],
                           all->census[i]};
}

static inline void put(struct sketches *all, int i, struct sketch one) {
    all->mean[i] = one.mean;
    all->scatter[i] = one.scatter;
    all->roughness[i] = one.roughness;
    all->quantum[i] = one.quantum;
    all->census[i] = one.census;
}

/* Returns whether any sample is missing. */
static bool load(const struct shift_span *span, int lead, int samples) {
    double *raw = span->scratch->raw;
    int count = samples + 2 * SPIKE_REACH;
    int64_t origin = (int64_t)span->first - lead - SPIKE_REACH;
    struct range readable = span_readable(span->segment, origin, count);
    for (int i = 0; i < readable.from; i++)
        raw[i] = NAN;
    load_doubles(span->recipe->dtype, span->segment->data,
                 (uint64_t)(origin + readable.from) - span->segment->first,
                 (uint64_t)(readable.to - readable.from), raw + readable.from);
    for (int i = readable.to; i < count; i++)
        raw[i] = NAN;
    int64_t missing = 0;
    for (int i = 0; i < count; i++) {
        missing += !(fabs(raw[i]) < INFINITY);
        raw[i] = finite_or_missing(raw[i]);
    }
    return missing > 0;
}

static void sketch_samples(struct span_scratch *scratch, int samples) {
    for (int i = 0; i < samples; i++)
        scratch->despiked[i] = shift_despike(&scratch->raw[SPIKE_REACH + i]);
    for (int i = 1; i < samples; i++)
        put(&scratch->sizes[0], i,
            sketch_of_sample(scratch->despiked[i - 1], scratch->despiked[i]));
}

/* Returns how many pairs need care. Inlined, it would lose what `restrict` says. */
__attribute__((noinline)) static int merge_as_whole(const struct sketches *restrict windows,
                                                    struct sketches *restrict merged,
                                                    uint8_t *restrict needs_care, int limit,
                                                    int window, struct screen screen) {
    for (int i = 1; i < limit; i++) {
        struct pair pair = pair_if_whole(get(windows, i), get(windows, i + window), window);
        put(merged, i, pair_merge(pair));
        needs_care[i] =
            screen_passes(screen, pair) | (int)!pair_is_whole(pair.left, pair.right, window);
    }
    uint16_t count = 0;
    for (int i = 1; i < limit; i++)
        count += needs_care[i];
    return count;
}

/* An empty window's census is 0, and the rest of its sketch is the same in every band. */
__attribute__((noinline)) static void merge_in_band(const struct sketches *restrict windows,
                                                    struct sketches *restrict merged,
                                                    uint8_t *restrict needs_care, int limit,
                                                    int window, struct screen screen) {
    for (int i = 1; i < limit; i++) {
        struct sketch left = get(windows, i);
        struct sketch right = get(windows, i + window);
        left.census = left.census ? left.census : sketch_band(right) << CENSUS_BAND;
        bool is_mixed = (sketch_band(left) != sketch_band(right)) & (right.census != 0);
        struct pair pair = pair_in_band(left, right);
        put(merged, i, pair_merge(pair));
        needs_care[i] = screen_passes_discounted(screen, pair, window) | is_mixed;
    }
}

/* Doubles the windows of size 2^level, and scores the pairs that may be candidates. */
static uint64_t climb(const struct shift_span *span, int lead, int samples, int level) {
    const struct shift_params *params = &span->recipe->params.shift;
    struct span_scratch *scratch = span->scratch;
    const struct sketches *halves = &scratch->sizes[(level + 2) % 3];
    const struct sketches *windows = &scratch->sizes[level % 3];
    struct sketches *merged = &scratch->sizes[(level + 1) % 3];
    int window = 1 << level;
    int limit = samples - 2 * window + 1;
    bool is_scored = (uint64_t)window >= params->min_window;
    struct screen screen =
        is_scored ? screen_for(window, params->threshold) : (struct screen){NAN, NAN, NAN, NAN};
    uint8_t *flags = scratch->needs_care;
    if (merge_as_whole(windows, merged, flags, limit, window, screen) > limit / FEW_PAIRS_SHARE)
        merge_in_band(windows, merged, flags, limit, window, screen);

    memcpy(scratch->earlier_candidates, scratch->candidates, sizeof scratch->candidates);
    uint64_t scored = 0;
    for (int i = 1; i < limit; i++) {
        const uint8_t *next = flags[i] ? flags + i : memchr(flags + i, 1, (size_t)(limit - i));
        if (!next)
            break;
        i = (int)(next - flags);
        int middle = i + window;
        struct pair pair = pair_of(get(windows, i), get(windows, middle));
        put(merged, i, pair_merge(pair));
        if (!screen_passes(screen, pair) ||
            is_overshadowed(scratch->earlier_candidates, middle, window))
            continue;
        struct surroundings around = {pair.left, pair.right, get(halves, middle - window / 2),
                                      get(halves, middle)};
        claim found =
            claim_at_window(around, &scratch->despiked[middle], window, params->threshold, screen);
        scored++;
        scratch->candidates[middle / 32] |= (uint32_t)(found != 0) << middle % 32;
        int position = middle - lead;
        if (position >= 0 && position < span->count && found > span->claims[position])
            span->claims[position] = found;
    }
    return scored;
}

uint64_t ISA_NAME(shift_claim_span)(const struct shift_span *span) {
    int max_window = span->max_window;
    int lead = span_lead(max_window);
    int samples = span->count + 2 * max_window;
    memset(span->claims, 0, (size_t)span->count * sizeof(claim));
    memset(span->scratch->candidates, 0, sizeof span->scratch->candidates);
    if (load(span, lead, samples))
        for (int i = 0; i < span->count; i++)
            span->claims[i] = claim_of_gap(&span->scratch->raw[SPIKE_REACH + lead + i],
                                           span->segment, span->first + (uint64_t)i);
    sketch_samples(span->scratch, samples);
    uint64_t scored = 0;
    for (int level = 0; 1 << level <= max_window; level++)
        scored += climb(span, lead, samples, level);
    return scored;
}
