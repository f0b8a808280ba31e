#include <string.h>

#include "gpu/cdc/cpu_scan.h"
#include "gpu/cdc/stages.h"
#include "gpu/digest/cpu.h"

static uint64_t need(const struct cdc_format *format, uint32_t positions, uint32_t segments) {
    uint32_t chunks = cdc_chunk_limit(&format->rule, positions, segments);
    return cdc_map_bytes(format, positions, segments) +
           chunks * (sizeof(uint32_t) + format->tree_bytes) +
           digest_bytes(&format->digest, chunks) +
           digest_scratch_bytes(&format->digest, positions + (uint32_t)format->rule.most, chunks);
}

struct footprint cdc_cpu_footprint(const struct recipe *recipe) {
    return (struct footprint){.host = cdc_cost(recipe, need)};
}

bool cdc_cpu_mark(struct slot *slot, struct tile *tile, struct error *error) {
    (void)error;
    struct cdc_state *state = tile->state = arena_take(&slot->host, sizeof *state);
    cdc_format_of(tile->recipe, &state->format);
    cdc_take_maps(state, &slot->host, tile);
    for (int kind = 0; kind < MASK_KINDS; kind++)
        memset(state->maps[kind].summary, 0,
               cdc_summary_bytes(tile->positions, tile->segment_count));
    for (uint32_t i = 0; i < tile->segment_count; i++) {
        struct cdc_segment segment = cdc_segment_of(&tile->segments[i], i);
        cdc_scan(&state->format.rule, state->maps, &segment);
    }
    return true;
}

bool cdc_cpu_select(struct slot *slot, struct tile *tile, union carry *carry, struct error *error) {
    (void)error;
    struct cdc_state *state = tile->state;
    const struct cdc_rule *rule = &state->format.rule;
    uint32_t *list = arena_take(
        &slot->host, cdc_chunk_limit(rule, tile->positions, tile->segment_count) * sizeof *list);
    uint32_t count = 0;
    state->overhang = (uint32_t)-open_chunk_start(tile->segments, *carry);
    for (uint32_t i = 0; i < tile->segment_count; i++) {
        const struct segment *whole = &tile->segments[i];
        struct cdc_segment segment = cdc_segment_of(whole, i);
        int32_t start = open_chunk_start(whole, *carry);
        for (int32_t cut; (cut = next_cut(rule, state->maps, &segment, start, later(start, 0),
                                          segment.last_cut)) != NO_CUT;
             start = cut)
            list[count++] = whole->position + (uint32_t)cut - 1;
        if (whole->is_last && segment_length(whole) > 0)
            list[count++] = whole->position + (uint32_t)segment.last_cut;
        carry->chunk_start = whole->begin + (uint64_t)(int64_t)start;
    }
    tile->cuts = (struct cuts){.list = list, .count = count};
    return true;
}

bool cdc_cpu_describe(struct slot *slot, struct tile *tile, struct error *error) {
    const struct cdc_state *state = tile->state;
    const struct digest_spec *spec = &state->format.digest;
    if (!digests_are_wanted(&state->format, tile))
        return true;
    struct chunk_list chunks = {tile->cuts.list, (uint32_t)tile->cuts.count, state->overhang};
    tile->columns[0] = arena_take(&slot->host, digest_bytes(spec, chunks.count));
    void *scratch = arena_take(
        &slot->host, digest_scratch_bytes(spec, tile->positions + chunks.overhang, chunks.count));
    return digest_on_cpu(spec, tile->segments, chunks, scratch, tile->columns[0], error);
}
