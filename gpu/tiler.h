/* Cuts a job's items into the segments of tiles. */
#pragma once

#include "gpu/plan.h"
#include "gpu/tile.h"

/* A job's inputs, as ranges of its bytes. */
struct items {
    uint64_t count;
    const uint64_t *sizes, *offsets;
    uint64_t extent;    /* items must lie below this */
    uint64_t alignment; /* of their offsets; a power of two */
    bool is_open;       /* there is one item, and its size is not known yet */
};

/* The bytes [start, end) of a job, at `data`. */
struct view {
    const uint8_t *data;
    uint64_t start, end;
    enum residence residence;
};

/* The next element to decide. */
struct cursor {
    uint64_t item, element;
    uint64_t earlier; /* the elements of the items before */
};

struct tiler {
    struct items items;
    const uint8_t *flags; /* null, or one for each element of each item in turn */
    enum dtype dtype;
    int element_shift;
    struct traits traits;
    uint64_t step; /* an item is only split at multiples of this */
    struct cursor cursor;
};

/* The caller then sets the items. */
void tiler_init(struct tiler *tiler, const struct recipe *recipe, enum cuts_form form);

/* The elements in an item of that size. */
uint64_t tiler_length(const struct tiler *tiler, uint64_t bytes);

/* Whether an item can be chunked. The tiler takes one that cannot as empty. */
bool tiler_item_is_sound(const struct tiler *tiler, uint64_t item);
/* The same, saying why not. */
bool tiler_check_item(const struct tiler *tiler, uint64_t item, struct error *error);

/* How many bytes a view must share with the one before it. */
uint64_t tiler_overlap(const struct tiler *tiler);

/* Views must be tried in order: the first with which the cursor can move holds its context. */
bool tiler_can_advance(const struct tiler *tiler, const struct view *view);

/* Appends segments to the tile, moves the cursor, and takes what it used from `room`. */
void tiler_advance(struct tiler *tiler, const struct view *view, struct tile *tile,
                   struct tile_room *room);

static inline bool tiler_is_done(const struct tiler *tiler) {
    return tiler->cursor.item == tiler->items.count;
}
