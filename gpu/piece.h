/* One job's results from one tile, laid out as the payload of a `piece` frame. */
#pragma once

#include "gpu/tile.h"

struct item_failure {
    uint64_t item;
    struct error error;
};

struct piece {
    uint64_t item, items; /* the first item, and how many */
    uint64_t start;       /* the first element covered */
    uint64_t count;
    bool is_bitmap;
    bool has_more; /* the last item goes on */
    uint64_t columns_size, cuts_size;
    uint64_t failure_count; /* of items whose data turned out to be faulty */
    uint64_t payload[];     /* counts, lengths, the method's columns, cuts; the failures follow */
};

/* A job's consecutive segments in a tile, and how it wants their cuts. */
struct piece_order {
    uint32_t first_segment, segment_count;
    uint64_t item;
    enum cuts_form form;
    bool is_strict; /* ends stay ends, however dense */
};

uint64_t piece_count_cuts(const struct tile *tile, const struct piece_order *order);

/* `count` is from piece_count_cuts. Null if out of memory; otherwise the caller frees it. */
struct piece *piece_new(const struct tile *tile, const struct piece_order *order, uint64_t count);

/* The payload before the cuts. */
static inline uint64_t piece_table_size(const struct piece *piece) {
    return 2 * piece->items * sizeof(uint64_t) + piece->columns_size;
}

static inline uint64_t *piece_cuts(const struct piece *piece) {
    return (uint64_t *)piece->payload + piece_table_size(piece) / sizeof(uint64_t);
}

static inline struct item_failure *piece_failures(const struct piece *piece) {
    return (struct item_failure *)(piece_cuts(piece) + piece->cuts_size / sizeof(uint64_t));
}

/* The memory that it takes. */
static inline uint64_t piece_footprint(const struct piece *piece) {
    return sizeof *piece + piece_table_size(piece) + piece->cuts_size +
           piece->failure_count * sizeof(struct item_failure);
}
