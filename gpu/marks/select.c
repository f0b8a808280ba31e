#include "gpu/marks/select.h"

static int64_t min_i64(int64_t a, int64_t b) {
    return a < b ? a : b;
}

/* What select_word makes of eight marks, when so many elements of a chunk came before them. Where
 * chunks are short, eight look-ups are much faster than a step for each cut. */
struct step {
    uint8_t cuts, elements_after;
};

enum {
    SHORT_CHUNK = 16,
    MOST_STATES = 128
};

struct selection {
    const struct step (*steps)[256]; /* null unless they pay */
    uint64_t states;                 /* counts of elements from `states - 1` up act alike */
    struct length_limits lengths;
    const uint64_t *marks;
    uint64_t *cuts;
    uint64_t open_chunk_start; /* at the end of the tile */
    /* Or else these. */
    const uint32_t *listed_marks, *listed_marks_end;
    uint32_t *listed_cuts;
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
        int64_t next = min_i64(marked, last + (int64_t)lengths.max);
        if (next >= count)
            break;
        cuts |= (uint64_t)1 << next;
        last = next;
    }
    *chunk_start = base + (uint64_t)(last + 1);
    return cuts;
}

/* Only for a tile large enough to repay it, in memory that the slot can spare. */
static void tabulate(struct slot *slot, const struct tile *tile, struct selection *selection) {
    struct length_limits lengths = selection->lengths;
    uint64_t states = selection->states = lengths.max <= MOST_STATES ? lengths.max : lengths.min;
    if (lengths.min >= SHORT_CHUNK || tile->positions < states * 256 * WORD_BITS ||
        slot->host.size - slot->host.used < 256 * KIB)
        return;
    struct step(*steps)[256] = arena_take(&slot->host, states * sizeof *steps);
    for (uint64_t before = 0; before < states; before++) {
        for (uint64_t marks = 0; marks < 256; marks++) {
            uint64_t start = 0;
            uint64_t cuts = select_word(lengths, marks, before, 8, &start);
            steps[before][marks] =
                (struct step){(uint8_t)cuts, (uint8_t)min_u64(before + 8 - start, states - 1)};
        }
    }
    selection->steps = steps;
}

/* select_word for a whole word, by look-ups where they apply. */
static inline uint64_t select_whole_word(const struct selection *selection, uint64_t marks,
                                         uint64_t base, uint64_t *chunk_start) {
    uint64_t max = selection->lengths.max;
    uint64_t before = base - *chunk_start;
    if (!selection->steps || (max > MOST_STATES && (!marks || before + WORD_BITS >= max)))
        return select_word(selection->lengths, marks, base, WORD_BITS, chunk_start);
    uint64_t cuts = 0;
    before = min_u64(before, selection->states - 1);
    for (int shift = 0; shift < WORD_BITS; shift += 8) {
        struct step step = selection->steps[before][(uint8_t)(marks >> shift)];
        cuts |= (uint64_t)step.cuts << shift;
        before = step.elements_after;
    }
    if (cuts)
        *chunk_start = base + WORD_BITS - (uint64_t)__builtin_clzll(cuts);
    return cuts;
}

/* Selects a segment's cuts. A correction stops, returning true, once it has made a cut that the
 * earlier walk made too: from there on they agree. */
static bool walk(const struct selection *selection, const struct segment *segment,
                 bool is_correction, uint64_t *chunk_start) {
    const uint64_t *marks = selection->marks + segment->position / WORD_BITS;
    uint64_t *cuts = selection->cuts + segment->position / WORD_BITS;
    uint64_t length = segment_length(segment);
    uint64_t start = *chunk_start;
    for (uint64_t i = 0; i < bitmap_words(length); i++) {
        uint64_t count = min_u64(WORD_BITS, length - i * WORD_BITS);
        uint64_t base = segment->begin + i * WORD_BITS;
        uint64_t word = count == WORD_BITS ? select_whole_word(selection, marks[i], base, &start)
                                           : select_word(selection->lengths, marks[i], base,
                                                         (int64_t)count, &start);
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
    *selection = (struct selection){
        .lengths = *lengths, .marks = marks, .cuts = arena_take(&slot->host, tile->positions / 8)};
    tabulate(slot, tile, selection);
    for (uint32_t i = 0; i < tile->segment_count; i++) {
        selection->open_chunk_start = tile->segments[i].begin;
        (void)walk(selection, &tile->segments[i], false, &selection->open_chunk_start);
    }
    tile->cuts.bitmap = selection->cuts;
    tile->state = selection;
}

void select_ahead_listed(struct slot *slot, struct tile *tile, const uint32_t *marks,
                         uint64_t count, const struct length_limits *lengths) {
    tile->cuts = (struct cuts){.list = marks, .count = count};
    if (!lengths_are_limited(lengths))
        return;
    struct selection *selection = arena_take(&slot->host, sizeof *selection);
    uint64_t most_cuts = count + tile->positions / WORD_BITS;
    *selection = (struct selection){
        .lengths = *lengths,
        .listed_marks = marks,
        .listed_marks_end = marks + count,
        .listed_cuts = arena_take(&slot->host, most_cuts * sizeof(uint32_t)),
    };
    tile->state = selection;
}

static void walk_list(const struct selection *selection, struct tile *tile, uint64_t *chunk_start) {
    struct length_limits lengths = selection->lengths;
    const uint32_t *mark = selection->listed_marks;
    uint32_t *cut = selection->listed_cuts;
    for (uint32_t i = 0; i < tile->segment_count; i++) {
        const struct segment *segment = &tile->segments[i];
        /* As tile positions. The previous cut may lie before the tile. */
        int64_t shift = (int64_t)segment->position - (int64_t)segment->begin;
        int64_t last = (int64_t)(segment->begin ? *chunk_start : 0) + shift - 1;
        int64_t final = (int64_t)segment->end + shift - 1;
        while (last < final) {
            int64_t earliest = last + (int64_t)lengths.min;
            while (mark < selection->listed_marks_end && *mark < min_i64(earliest, final + 1))
                mark++;
            int64_t marked = mark < selection->listed_marks_end ? *mark : INT64_MAX;
            int64_t next = min_i64(marked, last + (int64_t)lengths.max);
            if (next > final && !segment->is_last)
                break;
            last = min_i64(next, final);
            *cut++ = (uint32_t)last;
        }
        *chunk_start = (uint64_t)(last + 1 - shift);
    }
    tile->cuts = (struct cuts){.list = selection->listed_cuts,
                               .count = (uint64_t)(cut - selection->listed_cuts)};
}

bool select_in_turn(struct slot *slot, struct tile *tile, union carry *carry, struct error *error) {
    (void)slot, (void)error;
    const struct selection *selection = tile->state;
    if (selection->listed_marks) {
        walk_list(selection, tile, &carry->chunk_start);
        return true;
    }
    const struct segment *first = &tile->segments[0];
    bool agrees = first->begin == 0 || carry->chunk_start == first->begin ||
                  walk(selection, first, true, &carry->chunk_start);
    if (agrees || tile->segment_count > 1)
        carry->chunk_start = selection->open_chunk_start;
    return true;
}
