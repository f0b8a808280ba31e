#include "gpu/cdc/format.h"

void cdc_format_of(const struct recipe *recipe, struct cdc_format *format) {
    method_stages_of(recipe)->format(recipe, format);
}

uint64_t cdc_summary_bytes(uint32_t positions, uint32_t segments) {
    return round_up(strip_count(positions, segments), sizeof(uint64_t));
}

static uint64_t word_bytes(uint32_t positions, uint32_t segments) {
    return (uint64_t)strip_count(positions, segments) * MARK_STRIP / 8;
}

uint64_t cdc_map_bytes(const struct cdc_format *format, uint32_t positions, uint32_t segments) {
    return (uint64_t)mask_count(&format->rule) *
           (word_bytes(positions, segments) + cdc_summary_bytes(positions, segments));
}

void cdc_take_maps(struct cdc_state *state, struct arena *arena, const struct tile *tile) {
    int count = mask_count(&state->format.rule);
    for (int kind = 0; kind < count; kind++)
        state->maps[kind] = (struct mark_map){
            arena_take(arena, word_bytes(tile->positions, tile->segment_count)),
            arena_take(arena, cdc_summary_bytes(tile->positions, tile->segment_count)),
        };
    state->maps[LOOSE] = state->maps[count - 1];
}

/* The planner counts whole bits an element, so the fixed part takes the fraction that a tile of
 * the largest size would leave over, where that is small. */
struct memory_cost cdc_cost(const struct recipe *recipe, cdc_need *need) {
    enum {
        LARGEST_TILE = 256 << 20,
        SPARE_BYTES = 2 << 20,
    };
    struct cdc_format format;
    cdc_format_of(recipe, &format);
    uint64_t fixed = need(&format, 0, TILE_SEGMENT_LIMIT) + sizeof(struct cdc_state) + 4 * KIB;
    uint64_t growth = need(&format, LARGEST_TILE, 0) - need(&format, 0, 0);
    uint64_t fraction = growth % (LARGEST_TILE / 8);
    if (fraction <= SPARE_BYTES && growth > fraction)
        return (struct memory_cost){fixed + fraction, growth / (LARGEST_TILE / 8)};
    return (struct memory_cost){fixed, divide_up(growth, LARGEST_TILE / 8)};
}
