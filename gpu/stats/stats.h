/* Each chunk's statistics: the describe and join stages of the methods that take numbers. */
#pragma once

#include "gpu/stages.h"
#include "gpu/stats/summary.h"

/* For a method's traits and footprints, if its recipe asks for statistics. Chunks get whatever is
 * left of the slot, and a tile with more is refused. */
#define STATS_TALLY_SIZE sizeof(struct summary)
struct footprint stats_add_footprint(struct footprint footprint, const struct recipe *recipe);

bool stats_describe_on_cpu(struct slot *slot, struct tile *tile, struct error *error);
bool stats_describe_on_cuda(struct slot *slot, struct tile *tile, struct error *error);
bool stats_join(struct slot *slot, struct tile *tile, void *tally, struct error *error);

/* For the two back ends. */

/* Sets `count`. False if there is nothing to describe, or the tile is now refused because that many
 * chunks do not fit: each takes its results, and on a GPU `partial_bytes` and its own summary. */
bool stats_admit(const struct slot *slot, struct tile *tile, uint64_t partial_bytes,
                 uint32_t *count);

/* The position of each chunk's last sample. The list becomes the tile's cuts, so that a bitmap is
 * not counted and searched again for the piece. */
void stats_list_cuts(struct tile *tile, uint32_t *list);

/* Points the tile's columns, and its state, into results in host memory. */
void stats_publish(struct tile *tile, struct stats_results *results, uint32_t count);
