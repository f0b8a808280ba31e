/* Pieces from random tiles, with cuts in each form that a back end may leave. */
#include "tests/unit/pieces.h"
#include "tests/unit/unit.h"

enum {
    MOST_SEGMENTS = 8,
    LONGEST = 5 * WORD_BITS,
    MOST_POSITIONS = MOST_SEGMENTS * LONGEST,
};

struct sample {
    struct segment segments[MOST_SEGMENTS];
    struct tile tile;
    uint64_t bitmap[MOST_POSITIONS / WORD_BITS];
    uint32_t list[MOST_POSITIONS];
    uint64_t count;
    /* Without the padding between segments. */
    bool is_end[MOST_POSITIONS];
    uint64_t elements_before[MOST_SEGMENTS + 1];
};

static void make_sample(struct sample *sample, uint64_t *seed) {
    *sample = (struct sample){.tile.segments = sample->segments};
    static const struct recipe no_columns;
    struct tile *tile = &sample->tile;
    tile->recipe = &no_columns;
    tile->segment_count = 1 + (uint32_t)random_below(seed, MOST_SEGMENTS);
    uint64_t spacing = (uint64_t)1 << random_below(seed, 11);
    for (uint32_t i = 0; i < tile->segment_count; i++) {
        uint64_t length =
            random_below(seed, 3) ? random_below(seed, LONGEST) : random_below(seed, 3) * WORD_BITS;
        uint64_t begin = i == 0 ? random_below(seed, (uint64_t)1 << 40) : 0;
        sample->segments[i] = (struct segment){
            .begin = begin,
            .end = begin + length,
            .position = tile->positions,
            .is_last = i + 1 < tile->segment_count || random_below(seed, 2),
        };
        for (uint32_t k = 0; k < length; k++) {
            uint32_t position = tile->positions + k;
            if (random_below(seed, spacing) > 0)
                continue;
            sample->is_end[sample->elements_before[i] + k] = true;
            sample->bitmap[position / WORD_BITS] |= (uint64_t)1 << position % WORD_BITS;
            sample->list[sample->count++] = position;
        }
        tile->positions += (uint32_t)round_up(length, WORD_BITS);
        sample->elements_before[i + 1] = sample->elements_before[i] + length;
    }
}

static void assert_piece_is_right(const struct sample *sample, struct piece_order order) {
    struct piece *piece = piece_new(&sample->tile, &order, piece_count_cuts(&sample->tile, &order));
    const struct segment *segments = &sample->segments[order.first_segment];
    assert_int_equal(piece->item, order.item);
    assert_int_equal(piece->items, order.segment_count);
    assert_int_equal(piece->start, segments[0].begin);
    assert_int_equal(piece->has_more, !segments[order.segment_count - 1].is_last);
    uint64_t words = 0;
    for (uint32_t i = 0; i < order.segment_count; i++) {
        assert_int_equal(piece->payload[piece->items + i], segment_length(&segments[i]));
        words += bitmap_words(segment_length(&segments[i]));
    }
    if (order.form == CUTS_ENDS)
        assert_int_equal(piece->is_bitmap, !order.is_strict && words < piece->count);
    assert_piece_holds(piece, order.form,
                       sample->is_end + sample->elements_before[order.first_segment]);
    free(piece);
}

static void check_random_orders(bool is_listed) {
    uint64_t seed = 1;
    for (uint64_t round = 0; round < 3000; round++) {
        struct sample sample;
        make_sample(&sample, &seed);
        sample.tile.cuts = is_listed ? (struct cuts){.list = sample.list, .count = sample.count}
                                     : (struct cuts){.bitmap = sample.bitmap};
        uint32_t first = (uint32_t)random_below(&seed, sample.tile.segment_count);
        uint32_t count = 1 + (uint32_t)random_below(&seed, sample.tile.segment_count - first);
        assert_piece_is_right(
            &sample,
            (struct piece_order){first, count, round, (enum cuts_form)(round % 3), round % 2});
    }
}

TEST(pieces_from_a_bitmap) {
    check_random_orders(false);
}

TEST(pieces_from_a_list) {
    check_random_orders(true);
}

TEST(a_piece_from_a_bare_count) {
    uint64_t seed = 2;
    struct sample sample;
    do
        make_sample(&sample, &seed);
    while (sample.tile.segment_count > 1 || sample.count == 0);
    sample.tile.cuts.count = sample.count;
    assert_piece_is_right(&sample, (struct piece_order){.segment_count = 1, .form = CUTS_COUNT});
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pieces_from_a_bitmap),
        cmocka_unit_test(pieces_from_a_list),
        cmocka_unit_test(a_piece_from_a_bare_count),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
