#include "gpu/piece.h"

#include <stdlib.h>
#include <string.h>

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
    uint64_t *out = piece->payload + 2 * piece->items;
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
    uint64_t *out = piece->payload + 2 * piece->items;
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

struct piece *piece_new(const struct tile *tile, const struct piece_order *order, uint64_t count) {
    const struct segment *segments = &tile->segments[order->first_segment];
    uint64_t items = order->segment_count;
    uint64_t words = words_of(segments, order->segment_count);
    bool is_bitmap = order->form == CUTS_BITMAP ||
                     (order->form == CUTS_ENDS && !order->is_strict && count > words);
    uint64_t cut_words = order->form == CUTS_COUNT ? 0 : is_bitmap ? words : count;

    struct piece *piece = malloc(sizeof *piece + (2 * items + cut_words) * sizeof(uint64_t));
    if (!piece)
        return NULL;
    *piece = (struct piece){
        .item = order->item,
        .items = items,
        .start = segments[0].begin,
        .count = count,
        .is_bitmap = is_bitmap,
        .has_more = !segments[items - 1].is_last,
        .cuts_size = cut_words * sizeof(uint64_t),
    };
    for (uint64_t i = 0; i < items; i++) {
        piece->payload[i] = i == 0 ? count : 0;
        piece->payload[items + i] = segment_length(&segments[i]);
    }
    const struct cuts *cuts = &tile->cuts;
    if (cuts->bitmap)
        fill_from_bitmap(piece, segments, cuts->bitmap);
    else if (cuts->list)
        fill_from_list(piece, segments, cuts->list + listed_before(cuts, segments[0].position));
    return piece;
}
