/* What sets one content-defined format apart from another, and the stages that they share. */
#pragma once

#include "gpu/cdc/rule.h"
#include "gpu/digest/chunks.h"
#include "gpu/stages.h"

struct cdc_format {
    struct cdc_rule rule;
    struct digest_spec digest;
    uint32_t tree_bytes; /* host memory for each chunk, for what is built on the digests */
};

/* The stages' state: each back end's begins with this. */
struct cdc_state {
    struct cdc_format format;
    struct mark_map maps[MASK_KINDS];
    /* How many bytes of the tile's first chunk come before the tile. Selection sets it. */
    uint32_t overhang;
    void *tree; /* Xet's */
};

void cdc_format_of(const struct recipe *recipe, struct cdc_format *format);

/* The most chunks that can end in a tile. */
static inline uint32_t cdc_chunk_limit(const struct cdc_rule *rule, uint32_t positions,
                                       uint32_t segments) {
    return positions / (uint32_t)rule->least + 2 * segments;
}

/* Takes the maps from the arena. They are not cleared. */
void cdc_take_maps(struct cdc_state *state, struct arena *arena, const struct tile *tile);
uint64_t cdc_summary_bytes(uint32_t positions, uint32_t segments);

/* Bytes that grow evenly with a tile's positions and with its segments. */
typedef uint64_t cdc_need(const struct cdc_format *format, uint32_t positions, uint32_t segments);
cdc_need cdc_map_bytes;
struct memory_cost cdc_cost(const struct recipe *recipe, cdc_need *need);

/* A caller who only wants the count gets no digests, unless a tree rests on them. */
static inline bool digests_are_wanted(const struct cdc_format *format, const struct tile *tile) {
    return tile->form != CUTS_COUNT || format->tree_bytes > 0;
}
