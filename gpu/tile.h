/* A tile is the unit of work: stretches of one or more inputs that share a recipe. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "protocol/bitmap.h"
#include "protocol/message.h"
#include "protocol/method.h"

enum {
    TILE_SEGMENT_LIMIT = 16384
};

enum residence {
    IN_PAGEABLE_MEMORY,
    IN_PINNED_MEMORY,
    IN_DEVICE_MEMORY,
};

/* Elements are numbered from the start of their input. The tile decides which of [begin, end) are
 * the last of their chunk, and may read [first, limit) to do so. */
struct segment {
    const void *data;     /* element `first` */
    const uint8_t *flags; /* from element `begin` to `end`, if the recipe has active flags */
    uint64_t first, limit;
    uint64_t begin, end;
    uint32_t position; /* of `begin` in the tile; a multiple of WORD_BITS */
    uint8_t residence;
    bool is_last; /* the input ends at `end` */
};

/* The tile positions that end a chunk, in host memory, in whichever form the method had at hand.
 * Both pointers may be null in a tile of one segment whose form is CUTS_COUNT. */
struct cuts {
    const uint64_t *bitmap;
    const uint32_t *list; /* ascending */
    uint64_t count;       /* unless there is a bitmap */
};

struct budget_carry {
    uint64_t weight, active; /* of the chunk that is open */
    uint64_t total;
    bool has_failed;
};

/* What selection hands from one tile of an input to the next. The same on every back end. */
union carry {
    uint64_t chunk_start;
    struct budget_carry budget;
};

/* Only the first segment can continue an input, and only the last can leave one unfinished. */
struct tile {
    const struct recipe *recipe;
    enum cuts_form form;
    struct segment *segments;
    uint32_t segment_count;
    uint32_t positions; /* of all segments, each padded to WORD_BITS */

    /* The rest is set by the method. */
    struct cuts cuts;
    /* As recipe_columns lists them, in host memory: an entry for each of the tile's chunks, unless
     * the form is CUTS_COUNT, or for each segment, which only counts if it is its input's last. */
    void *columns[COLUMN_LIMIT];
    void *state; /* for its later stages, in the slot's memory */
    /* Some data is far costlier than the rest. If not 0, this many positions of it make a tile of
     * the usual duration. */
    uint64_t advice;
    bool is_refused; /* it would have taken too long: cut it again, following the advice */
    /* Null unless the data of some segment is faulty, which fails that input alone. A method
     * reports an input once, for its first fault. */
    bool (*check_segment)(const struct tile *tile, uint32_t segment, struct error *error);
    const void *faults; /* for that function */
};

HOST_DEVICE uint64_t segment_length(const struct segment *segment) {
    return segment->end - segment->begin;
}

/* How much of some costly work a tile may hold. The smallest tiles cannot be refused. */
static inline uint64_t tile_patience(const struct tile *tile, uint64_t usual) {
    return tile->positions > WORD_BITS ? usual : UINT64_MAX;
}

/* Advises on tiles like this one, which holds `cost` units of work where `allowed` are. Returns
 * whether they are too many. */
static inline bool tile_weigh(struct tile *tile, uint64_t cost, uint64_t allowed) {
    if (cost == 0)
        return false;
    double fitting = (double)tile->positions * (double)allowed / (double)cost / 2;
    if (allowed == UINT64_MAX)
        fitting = 2 * WORD_BITS;
    uint64_t most = tile->advice ? tile->advice : UINT32_MAX;
    tile->advice = max_u64(fitting < (double)most ? (uint64_t)fitting : most, WORD_BITS);
    return cost > allowed;
}

static inline void tile_refuse(struct tile *tile, uint64_t advice) {
    tile->advice = max_u64(min_u64(advice, tile->positions / 2), WORD_BITS);
    tile->is_refused = true;
}
