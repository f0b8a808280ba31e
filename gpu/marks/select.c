#include "gpu/marks/select.h"

struct selection {
    struct length_limits lengths;
    const uint64_t *marks;
    uint64_t *cuts;
    uint64_t open_chunk_start; /* at the end of the tile */
};

/* The cuts among the `count` elements from `base`, whose marks are given. */
static inline uint64_t select_word(struct length_limits lengths, uint64_t marks, uint64_t base,
                                   int64_t count, uint64_t *chunk_start) {
    uint64_t cuts = 0;
    int64_t last = (int64_t)(*chunk_start - base) - 1;
    for (;;) {
        int64_t earliest = last + (int64_t)lengths.min;
        if (earliest >= count)
            break;
        if (earliest > 0)
            marks &= UINT64_MAX << earliest;
        int64_t marked = marks ? __builtin_ctzll(marks) : WORD_BITS;
        int64_t forced = last + (int64_t)lengths.max;
        int64_t next = marked < forced ? marked : forced;
        if (next >= count)
            break;
        cuts |= (uint64_t)1 << next;
        last = next;
    }
    *chunk_start = base + (uint64_t)(last + 1);
    return cuts;
}

/* Selects a segment's cuts. A correction stops, returning true, once it has made a cut that the
 * earlier walk made too: from there on they agree. */
static bool walk(const struct selection *selection, const struct segment *segment,
                 bool is_correction, uint64_t *chunk_start) {
    const uint64_t *marks = selection->marks + segment->position / WORD_BITS;
    uint64_t *cuts = selection->cuts + segment->position / WORD_BITS;
    struct length_limits lengths = selection->lengths;
    uint64_t length = segment_length(segment);
    uint64_t start = *chunk_start;
    for (uint64_t i = 0; i < bitmap_words(length); i++) {
        uint64_t count = min_u64(WORD_BITS, length - i * WORD_BITS);
        uint64_t word =
            select_word(lengths, marks[i], segment->begin + i * WORD_BITS, (int64_t)count, &start);
        if (is_correction && word && word == cuts[i])
            return true;
        cuts[i] = word;
    }
    if (segment->is_last && length)
        cuts[(length - 1) / WORD_BITS] |= (uint64_t)1 << (length - 1) % WORD_BITS;
    *chunk_start = start;
    return false;
}

void select_ahead(struct slot *slot, struct tile *tile, const uint64_t *marks,
                  const struct length_limits *lengths) {
    tile->cuts.bitmap = marks;
    if (!lengths_are_limited(lengths))
        return;
    struct selection *selection = arena_take(&slot->host, sizeof *selection);
    *selection =
        (struct selection){*lengths, marks, arena_take(&slot->host, tile->positions / 8), 0};
    for (uint32_t i = 0; i < tile->segment_count; i++) {
        selection->open_chunk_start = tile->segments[i].begin;
        (void)walk(selection, &tile->segments[i], false, &selection->open_chunk_start);
    }
    tile->cuts.bitmap = selection->cuts;
    tile->state = selection;
}

bool select_in_turn(struct slot *slot, struct tile *tile, union carry *carry, struct error *error) {
    (void)slot, (void)error;
    const struct selection *selection = tile->state;
    const struct segment *first = &tile->segments[0];
    bool agrees = first->begin == 0 || carry->chunk_start == first->begin ||
                  walk(selection, first, true, &carry->chunk_start);
    if (agrees || tile->segment_count > 1)
        carry->chunk_start = selection->open_chunk_start;
    return true;
}
