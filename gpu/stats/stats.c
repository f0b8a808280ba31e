#include "gpu/stats/stats.h"

#include <string.h>

enum {
    /* Keeps a piece of results to a few megabytes. */
    MOST_CHUNKS = 1 << 17,
    ALIGNMENT_BYTES = 4 * ARENA_ALIGNMENT + sizeof(struct stats_results),
    RESULT_BYTES = sizeof(uint32_t) + STATS_COLUMNS * sizeof(double),
};

struct footprint stats_add_footprint(struct footprint footprint, const struct recipe *recipe) {
    if (recipe_columns(recipe).count == 0)
        return footprint;
    footprint.host.fixed_bytes += 64 * KIB;
    /* The parts of spans take less than the 1 in 16 that the planner keeps spare. */
    if (footprint.device.bits_per_element)
        footprint.device.fixed_bytes += 128 * KIB;
    return footprint;
}

static uint64_t fitting_chunks(const struct arena *arena, uint64_t fixed, uint64_t each) {
    uint64_t left = arena->size - arena->used;
    return (left - min_u64(left, fixed + ALIGNMENT_BYTES)) / each;
}

bool stats_admit(const struct slot *slot, struct tile *tile, uint64_t partial_bytes,
                 uint32_t *count) {
    if (tile->form == CUTS_COUNT)
        return false;
    const struct cuts *cuts = &tile->cuts;
    *count = (uint32_t)(cuts->bitmap ? bitmap_count(cuts->bitmap, tile->positions / WORD_BITS)
                                     : cuts->count);
    uint64_t most = min_u64(MOST_CHUNKS, fitting_chunks(&slot->host, 0, RESULT_BYTES));
    if (partial_bytes)
        most = min_u64(most, fitting_chunks(&slot->device, partial_bytes,
                                            RESULT_BYTES + sizeof(struct summary)));
    if (!tile_weigh(tile, *count, most))
        return true;
    tile_refuse(tile, tile->advice);
    return false;
}

void stats_list_cuts(struct tile *tile, uint32_t *list) {
    struct cuts given = tile->cuts;
    uint64_t count = given.bitmap ? 0 : given.count;
    if (!given.bitmap)
        memcpy(list, given.list, count * sizeof *list);
    for (uint32_t i = 0; given.bitmap && i < tile->positions / WORD_BITS; i++)
        for (uint64_t word = given.bitmap[i]; word; word &= word - 1)
            list[count++] = i * WORD_BITS + (uint32_t)__builtin_ctzll(word);
    tile->cuts = (struct cuts){.list = list, .count = count};
}

void stats_publish(struct tile *tile, struct stats_results *results, uint32_t count) {
    for (uint64_t i = 0; i < STATS_COLUMNS; i++)
        tile->columns[i] = (double *)(results + 1) + i * count;
    tile->state = results;
}

bool stats_join(struct slot *slot, struct tile *tile, void *tally, struct error *error) {
    (void)slot, (void)error;
    if (tile->form == CUTS_COUNT)
        return true;
    struct stats_results *results = tile->state;
    struct summary *earlier = tally;
    uint64_t count = (uint64_t)((double *)tile->columns[1] - (double *)tile->columns[0]);
    if (count > 0) {
        stats_store(results, count, 0, summary_merge(*earlier, results->first));
        *earlier = (struct summary){0};
    }
    *earlier = summary_merge(*earlier, results->open);
    return true;
}
