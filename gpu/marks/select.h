/* Chooses cuts among marks, under a shortest and a longest chunk length. It runs on the host for
 * both back ends: a core follows the chain of cuts far faster than a GPU thread can. */
#pragma once

#include "gpu/stages.h"

static inline bool lengths_are_limited(const struct length_limits *lengths) {
    return lengths->min > 1 || lengths->max < LENGTH_LIMIT;
}

/* Host memory that selection adds to a method's footprint. */
enum {
    SELECTION_BITS_PER_ELEMENT = 1
};

/* Ends a marking stage, given the tile's marks in host memory. Without limits they are the cuts.
 * With limits it selects, guessing that a chunk starts where the tile does. */
void select_ahead(struct slot *slot, struct tile *tile, const uint64_t *marks,
                  const struct length_limits *lengths);

/* The same for sparse marks, given as tile positions, where no chunk is forced to be shorter than
 * WORD_BITS. There is so little to do that it all waits for the tile's turn. */
void select_ahead_listed(struct slot *slot, struct tile *tile, const uint32_t *marks,
                         uint64_t count, const struct length_limits *lengths);

/* The selection stage: corrects the guess. That usually changes only the first few cuts. */
bool select_in_turn(struct slot *slot, struct tile *tile, union carry *carry, struct error *error);
