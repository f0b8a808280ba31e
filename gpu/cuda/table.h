/* A tile's segments as kernels see them. */
#pragma once

#include "gpu/slot.h"
#include "gpu/tile.h"

struct segment_table {
    const struct segment *all; /* null if there is only `one`, which then needs no copy */
    struct segment one;
    uint32_t count;
};

static inline struct segment_table segment_table_of(const struct slot *slot,
                                                    const struct tile *tile) {
    struct segment_table table = {slot->table, tile->segments[0], tile->segment_count};
    return table;
}

/* A kernel gives each block a span of positions within one segment. Segment i has the blocks from
 * position / span + i on, which leaves it enough without a second table. A few stay idle. */
static inline uint32_t span_block_count(const struct tile *tile, uint32_t span) {
    return tile->positions / span + tile->segment_count;
}

#ifdef __CUDACC__
__device__ inline segment segment_number(const segment_table &table, uint32_t index) {
    return table.all ? table.all[index] : table.one;
}

/* The last segment for which `is_at_or_before(position, index)` holds. */
template <class Test>
__device__ inline segment find_segment(const segment_table &table, Test is_at_or_before,
                                       uint32_t &index) {
    index = 0;
    if (!table.all)
        return table.one;
    for (uint32_t limit = table.count; limit - index > 1;) {
        uint32_t middle = (index + limit) / 2;
        (is_at_or_before(table.all[middle].position, middle) ? index : limit) = middle;
    }
    return table.all[index];
}

/* Sets `offset` to where the block's span begins, counted from the segment's `begin`. */
__device__ inline segment segment_of_block(const segment_table &table, uint32_t block,
                                           uint32_t span, uint32_t &offset) {
    offset = block * span;
    if (!table.all)
        return table.one;
    uint32_t index;
    segment found = find_segment(
        table, [=](uint32_t position, uint32_t i) { return position / span + i <= block; }, index);
    offset = (block - found.position / span - index) * span;
    return found;
}

__device__ inline segment segment_at(const segment_table &table, uint32_t position,
                                     uint32_t &offset) {
    uint32_t index;
    segment found = find_segment(
        table, [=](uint32_t start, uint32_t) { return start <= position; }, index);
    offset = position - found.position;
    return found;
}
#endif
