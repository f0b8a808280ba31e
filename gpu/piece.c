#include "gpu/piece.h"

#include <stdlib.h>
#include <string.h>

#include "protocol/results.h"

static uint64_t listed_before(const struct cuts *cuts, uint64_t position) {
    uint64_t low = 0;
    uint64_t high = cuts->count;
    while (low < high) {
        uint64_t middle = (low + high) / 2;
        if (cuts->list[middle] < position)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static uint64_t count_cuts(const struct cuts *cuts, uint64_t position, uint64_t words) {
    if (cuts->bitmap)
        return bitmap_count(cuts->bitmap + position / WORD_BITS, words);
    if (!cuts->list)
        return cuts->count;
    return listed_before(cuts, position + words * WORD_BITS) - listed_before(cuts, position);
}

static uint64_t words_of(const struct segment *first, uint32_t count) {
    const struct segment *last = &first[count - 1];
    return (last->position - first->position) / WORD_BITS + bitmap_words(segment_length(last));
}

uint64_t piece_count_cuts(const struct tile *tile, const struct piece_order *order) {
    const struct segment *first = &tile->segments[order->first_segment];
    return count_cuts(&tile->cuts, first->position, words_of(first, order->segment_count));
}

static void fill_from_bitmap(struct piece *piece, const struct segment *segments,
                             const uint64_t *bitmap) {
    uint64_t *out = piece_cuts(piece);
    if (piece->is_bitmap)
        memcpy(out, bitmap + segments[0].position / WORD_BITS, piece->cuts_size);
    for (uint64_t i = 0; i < piece->items; i++) {
        const uint64_t *words = bitmap + segments[i].position / WORD_BITS;
        uint64_t word_count = bitmap_words(segment_length(&segments[i]));
        if (!piece->is_bitmap && piece->cuts_size) {
            piece->payload[i] = bitmap_to_ends(words, word_count, segments[i].begin, out);
            out += piece->payload[i];
        } else if (piece->items > 1) {
            piece->payload[i] = bitmap_count(words, word_count);
        }
    }
}

static void fill_from_list(struct piece *piece, const struct segment *segments,
                           const uint32_t *list) {
    uint64_t *out = piece_cuts(piece);
    if (piece->is_bitmap) {
        memset(out, 0, piece->cuts_size);
        for (uint64_t k = 0; k < piece->count; k++) {
            uint32_t bit = list[k] - segments[0].position;
            out[bit / WORD_BITS] |= (uint64_t)1 << bit % WORD_BITS;
        }
    }
    bool wants_ends = !piece->is_bitmap && piece->cuts_size;
    uint64_t k = 0;
    for (uint64_t i = 0; i < piece->items; i++) {
        uint64_t first = k;
        uint64_t limit = segments[i].position + segment_length(&segments[i]);
        uint64_t shift = segments[i].begin + 1 - segments[i].position;
        for (; k < piece->count && list[k] < limit; k++)
            if (wants_ends)
                out[k] = list[k] + shift;
        piece->payload[i] = k - first;
    }
}

/* A tile of empty items has run no stage, and its items' entries are zero. */
static void fill_columns(struct piece *piece, const struct tile *tile,
                         const struct piece_order *order) {
    struct columns columns = recipe_columns(tile->recipe);
    uint64_t position = tile->segments[order->first_segment].position;
    uint64_t earlier_chunks = position ? count_cuts(&tile->cuts, 0, position / WORD_BITS) : 0;
    uint8_t *out = (uint8_t *)(piece->payload + 2 * piece->items);
    for (size_t i = 0; i < columns.count; i++) {
        const struct column *column = &columns.each[i];
        uint64_t first = column->is_per_item ? order->first_segment : earlier_chunks;
        uint64_t size = column_bytes(column, order->form, piece->count, piece->items);
        if (tile->columns[i])
            memcpy(out, (const uint8_t *)tile->columns[i] + first * column->size, size);
        else
            memset(out, 0, size);
        out += size;
    }
}

/* Counts them, and writes them to `failures` unless that is null. */
static uint64_t list_failures(const struct tile *tile, const struct piece_order *order,
                              struct item_failure *failures) {
    uint64_t count = 0;
    for (uint32_t i = 0; tile->check_segment && i < order->segment_count; i++) {
        struct item_failure failure = {.item = order->item + i};
        if (tile->check_segment(tile, order->first_segment + i, &failure.error))
            continue;
        if (failures)
            failures[count] = failure;
        count++;
    }
    return count;
}

struct piece *piece_new(const struct tile *tile, const struct piece_order *order, uint64_t count) {
    const struct segment *segments = &tile->segments[order->first_segment];
    uint64_t items = order->segment_count;
    uint64_t words = words_of(segments, order->segment_count);
    bool is_bitmap = order->form == CUTS_BITMAP ||
                     (order->form == CUTS_ENDS && !order->is_strict && count > words);
    uint64_t cut_words = order->form == CUTS_COUNT ? 0 : is_bitmap ? words : count;

    struct columns columns = recipe_columns(tile->recipe);
    uint64_t columns_size = 0;
    for (size_t i = 0; i < columns.count; i++)
        columns_size += column_bytes(&columns.each[i], order->form, count, items);

    uint64_t failure_count = list_failures(tile, order, NULL);
    struct piece *piece =
        malloc(sizeof *piece + columns_size + (2 * items + cut_words) * sizeof(uint64_t) +
               failure_count * sizeof(struct item_failure));
    if (!piece)
        return NULL;
    *piece = (struct piece){
        .item = order->item,
        .items = items,
        .start = segments[0].begin,
        .count = count,
        .is_bitmap = is_bitmap,
        .has_more = !segments[items - 1].is_last,
        .columns_size = columns_size,
        .cuts_size = cut_words * sizeof(uint64_t),
        .failure_count = failure_count,
    };
    (void)list_failures(tile, order, piece_failures(piece));
    for (uint64_t i = 0; i < items; i++) {
        piece->payload[i] = i == 0 ? count : 0;
        piece->payload[items + i] = segment_length(&segments[i]);
    }
    if (columns_size)
        fill_columns(piece, tile, order);
    const struct cuts *cuts = &tile->cuts;
    if (cuts->bitmap)
        fill_from_bitmap(piece, segments, cuts->bitmap);
    else if (cuts->list)
        fill_from_list(piece, segments, cuts->list + listed_before(cuts, segments[0].position));
    return piece;
}
