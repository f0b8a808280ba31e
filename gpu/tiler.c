#include "gpu/tiler.h"

#include <inttypes.h>

void tiler_init(struct tiler *tiler, const struct recipe *recipe, enum cuts_form form) {
    *tiler = (struct tiler){
        .dtype = recipe->dtype,
        .element_shift = __builtin_ctzll(dtype_size(recipe->dtype)),
        .traits = traits_of(recipe),
        .step = form == CUTS_BITMAP ? WORD_BITS : 1,
    };
}

uint64_t tiler_length(const struct tiler *tiler, uint64_t bytes) {
    uint64_t values = bytes >> tiler->element_shift;
    return values - min_u64(values, tiler->traits.spare);
}

static bool is_within(const struct items *items, uint64_t item) {
    return range_is_within(items->offsets[item], items->sizes[item], items->extent);
}

bool tiler_item_is_sound(const struct tiler *tiler, uint64_t item) {
    const struct items *items = &tiler->items;
    return is_within(items, item) && !(items->offsets[item] & (items->alignment - 1)) &&
           !(items->sizes[item] & (((uint64_t)1 << tiler->element_shift) - 1));
}

bool tiler_check_item(const struct tiler *tiler, uint64_t item, struct error *error) {
    const struct items *items = &tiler->items;
    if (tiler_item_is_sound(tiler, item))
        return true;
    if (!is_within(items, item))
        return FAIL(error, ERROR_BAD_REGION,
                    "the range of %" PRIu64 " bytes at offset %" PRIu64
                    " leaves its region of %" PRIu64 " bytes",
                    items->sizes[item], items->offsets[item], items->extent);
    if (items->offsets[item] % items->alignment != 0)
        return FAIL(error, ERROR_BAD_REGION,
                    "offset %" PRIu64 " in device memory is not aligned to the size of %s",
                    items->offsets[item], dtype_name(tiler->dtype));
    return dtype_check_length(tiler->dtype, items->sizes[item], error);
}

uint64_t tiler_overlap(const struct tiler *tiler) {
    /* A view may end within an element, and up to a step past the last split. */
    return (tiler->traits.behind + tiler->traits.ahead + tiler->step) * dtype_size(tiler->dtype);
}

/* The longest segment of at most `room` elements that starts at the cursor. False if none does. */
static bool next_segment(const struct tiler *tiler, const struct view *view, uint64_t room,
                         struct segment *segment) {
    const struct items *items = &tiler->items;
    uint64_t item = tiler->cursor.item;
    uint64_t begin = tiler->cursor.element;
    uint64_t offset = items->offsets[item];
    int shift = tiler->element_shift;
    uint64_t length = items->is_open ? LENGTH_LIMIT : tiler_length(tiler, items->sizes[item]);
    if (!items->is_open && (length == 0 || !tiler_item_is_sound(tiler, item))) {
        *segment = (struct segment){.is_last = true, .residence = (uint8_t)view->residence};
        return true;
    }

    uint64_t values = length + tiler->traits.spare;
    uint64_t at_hand = min_u64(values, view->end > offset ? (view->end - offset) >> shift : 0);
    uint64_t ahead = tiler->traits.ahead;
    uint64_t end = at_hand == values ? length : at_hand - min_u64(at_hand, ahead);
    end = min_u64(end, begin + max_u64(room, tiler->step));
    if (end < length)
        end &= ~(tiler->step - 1);
    if (end <= begin)
        return false;

    uint64_t first = begin - min_u64(begin, tiler->traits.behind);
    assert(offset + (first << shift) >= view->start);
    *segment = (struct segment){
        .data = view->data + (offset + (first << shift) - view->start),
        .flags = tiler->flags ? tiler->flags + tiler->cursor.earlier + begin : NULL,
        .first = first,
        .limit = min_u64(values, end + ahead),
        .begin = begin,
        .end = end,
        .residence = (uint8_t)view->residence,
        .is_last = end == length,
    };
    return true;
}

bool tiler_can_advance(const struct tiler *tiler, const struct view *view) {
    struct segment segment;
    return !tiler_is_done(tiler) && next_segment(tiler, view, 1, &segment);
}

void tiler_advance(struct tiler *tiler, const struct view *view, struct tile *tile,
                   struct tile_room *room) {
    while (!tiler_is_done(tiler) && room->positions > 0 && room->segments > 0) {
        struct segment *segment = &tile->segments[tile->segment_count];
        if (!next_segment(tiler, view, room->positions, segment))
            return;
        uint64_t padded = round_up(segment_length(segment), WORD_BITS);
        segment->position = tile->positions;
        tile->positions += (uint32_t)padded;
        tile->segment_count++;
        room->positions -= min_u64(room->positions, padded);
        room->segments--;
        if (!segment->is_last) {
            tiler->cursor.element = segment->end;
            return;
        }
        struct cursor *cursor = &tiler->cursor;
        cursor->earlier += tiler_length(tiler, tiler->items.sizes[cursor->item++]);
        cursor->element = 0;
    }
}
