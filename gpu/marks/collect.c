#include "gpu/marks/collect.h"

#include "gpu/marks/kernels.h"

/* The list usually fits in this many entries, and then one copy brings it with its length. */
static uint64_t usual_list_length(const struct tile *tile) {
    return tile->positions / 1024;
}

/* Leaves the tile's cuts as a list or a count, unless they are dense and a bitmap is needed. */
static bool try_listing(struct slot *slot, struct tile *tile, const uint64_t *marks,
                        const struct length_limits *lengths, bool *is_listed, struct error *error) {
    uint32_t words = tile->positions / WORD_BITS;
    bool is_count_enough =
        tile->form == CUTS_COUNT && tile->segment_count == 1 && !lengths_are_limited(lengths);
    struct mirror found = cuda_take_mirror(slot, (1 + words) * sizeof(uint32_t));
    struct marks_listing listing = {
        .words = marks,
        .word_count = words,
        .block_counts =
            arena_take(&slot->device, divide_up(words, MARKS_BLOCK_WORDS) * sizeof(uint32_t)),
        .total = found.device,
        .list = (uint32_t *)found.device + 1,
        .list_limit = is_count_enough ? 0 : words,
    };
    uint64_t fetched = min_u64(listing.list_limit, usual_list_length(tile));
    if (!cuda_zero(slot, found, sizeof(uint32_t), error) ||
        !cuda_check(marks_launch_listing(listing, slot->stream), "listing marks", error) ||
        !cuda_fetch(slot, found, (1 + fetched) * sizeof(uint32_t), error))
        return false;

    const uint32_t *host = found.host;
    uint64_t count = host[0];
    *is_listed = is_count_enough || count <= words;
    if (!*is_listed)
        return true;
    select_ahead_listed(slot, tile, is_count_enough ? NULL : host + 1, count, lengths);
    return is_count_enough || count <= fetched ||
           cuda_fetch(slot, found, (1 + count) * sizeof(uint32_t), error);
}

bool collect_marks(struct slot *slot, struct tile *tile, struct mirror marks,
                   const struct length_limits *lengths, struct error *error) {
    bool is_listed = false;
    if (!slot->is_small && tile->form != CUTS_BITMAP && lengths->max >= WORD_BITS &&
        !try_listing(slot, tile, marks.device, lengths, &is_listed, error))
        return false;
    if (is_listed)
        return true;
    if (!slot->is_small && !cuda_fetch(slot, marks, tile->positions / 8, error))
        return false;
    select_ahead(slot, tile, marks.host, lengths);
    return true;
}
