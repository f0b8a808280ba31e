/* Segments cover each item once, in order, with their context, whatever the views and the room. */
#include "gpu/tiler.h"
#include "tests/unit/unit.h"

enum {
    MOST_ITEMS = 12,
    MOST_BYTES = 8192
};

struct walk {
    uint64_t seed;
    struct tiler tiler;
    uint64_t sizes[MOST_ITEMS], offsets[MOST_ITEMS];
    uint64_t element_size;
    struct cursor expected;
};

/* Only its addresses are used. */
static const uint8_t job_bytes[MOST_ITEMS * MOST_BYTES];

static void assert_segment_is_next(struct walk *walk, const struct view *view,
                                   const struct segment *segment) {
    const struct tiler *tiler = &walk->tiler;
    uint64_t item = walk->expected.item;
    uint64_t size = walk->element_size;
    uint64_t length = walk->sizes[item] % size ? 0 : walk->sizes[item] / size;
    assert_int_equal(segment->begin, walk->expected.element);
    assert_int_equal(segment->begin % tiler->step, 0);
    assert_in_range(segment->end, segment->begin + (length > 0), length);
    assert_int_equal(segment->is_last, segment->end == length);
    assert_int_equal(segment->first, max_u64(segment->begin, 1) - 1);
    assert_int_equal(segment->limit, min_u64(length, segment->end + tiler->traits.ahead));
    assert_int_equal(segment->residence, view->residence);
    if (length > 0) {
        uint64_t from = walk->offsets[item] + segment->first * size;
        assert_ptr_equal(segment->data, job_bytes + from);
        assert_in_range(from, view->start, view->end);
        assert_in_range(walk->offsets[item] + segment->limit * size, from, view->end);
    }
    walk->expected =
        segment->is_last ? (struct cursor){item + 1, 0, 0} : (struct cursor){item, segment->end, 0};
}

static void cut_tile(struct walk *walk, const struct view *view) {
    struct segment segments[MOST_ITEMS];
    struct tile tile = {.segments = segments};
    struct tile_room given = {.positions = 1 + random_below(&walk->seed, 1000)};
    given.segments = 1 + random_below(&walk->seed, MOST_ITEMS);
    struct tile_room room = given;
    tiler_advance(&walk->tiler, view, &tile, &room);
    assert_in_range(tile.segment_count, 1, given.segments);
    assert_in_range(tile.positions, 0, round_up(given.positions, WORD_BITS));
    assert_int_equal(room.segments, given.segments - tile.segment_count);
    assert_int_equal(room.positions, given.positions - min_u64(given.positions, tile.positions));
    uint64_t position = 0;
    for (uint32_t i = 0; i < tile.segment_count; i++) {
        assert_true(segments[i].is_last || i + 1 == tile.segment_count);
        assert_int_equal(segments[i].position, position);
        assert_segment_is_next(walk, view, &segments[i]);
        position += round_up(segment_length(&segments[i]), WORD_BITS);
    }
    assert_int_equal(tile.positions, position);
}

static void cut_all(struct walk *walk, const struct view *view) {
    while (tiler_can_advance(&walk->tiler, view))
        cut_tile(walk, view);
}

/* In a batch, some items are empty and some are no whole number of elements. */
static uint64_t lay_out(struct walk *walk, uint64_t count, bool is_open) {
    uint64_t total = 0;
    for (uint64_t i = 0; i < count; i++) {
        uint64_t size = random_below(&walk->seed, MOST_BYTES);
        size >>= random_below(&walk->seed, 3) * 5;
        if (count == 1 || random_below(&walk->seed, 8))
            size -= size % walk->element_size;
        walk->offsets[i] = total;
        total += walk->sizes[i] = size;
    }
    walk->tiler.items = (struct items){count, walk->sizes, walk->offsets, total, 1, is_open};
    return total;
}

static void walk_randomly(uint64_t seed, uint64_t count, bool is_open) {
    struct recipe recipe = window_recipe((enum dtype)(seed % DTYPE_COUNT), 1 + seed * seed % 97);
    struct walk walk = {.seed = seed, .element_size = dtype_size(recipe.dtype)};
    tiler_init(&walk.tiler, &recipe, (enum cuts_form)random_below(&walk.seed, 3));
    uint64_t total = lay_out(&walk, count, is_open);
    struct view view = {job_bytes, .residence = (enum residence)random_below(&walk.seed, 3)};
    while (view.end < total) {
        /* The last view grows, or a new one follows it. */
        if (random_below(&walk.seed, 2))
            view.start = view.end - min_u64(view.end, tiler_overlap(&walk.tiler));
        view.data = job_bytes + view.start;
        view.end = min_u64(total, view.end + random_below(&walk.seed, seed % 2 ? 40 : 4000));
        cut_all(&walk, &view);
        /* A stream's cuts come as soon as their context has. */
        if (is_open)
            assert_true(walk.expected.element + walk.tiler.traits.ahead + walk.tiler.step >
                        view.end / walk.element_size);
    }
    assert_false(is_open && tiler_is_done(&walk.tiler));
    walk.tiler.items.is_open = false;
    cut_all(&walk, &view);
    assert_true(tiler_is_done(&walk.tiler));
    assert_int_equal(walk.expected.item, count);
}

TEST(plain_inputs_and_batches_are_covered) {
    for (uint64_t seed = 0; seed < 2000; seed++)
        walk_randomly(seed, 1 + seed / DTYPE_COUNT % MOST_ITEMS, false);
}

TEST(streams_are_covered) {
    for (uint64_t seed = 0; seed < 1000; seed++)
        walk_randomly(seed, 1, true);
}

static struct tiler tiler_for(const uint64_t *size, const uint64_t *offset, uint64_t extent) {
    struct recipe recipe = window_recipe(DTYPE_F32, 32);
    struct tiler tiler;
    tiler_init(&tiler, &recipe, CUTS_ENDS);
    tiler.items = (struct items){1, size, offset, extent, .alignment = 4};
    return tiler;
}

TEST(elements_are_numbered_past_32_bits) {
    uint64_t begin = (uint64_t)1 << 33;
    struct tiler tiler = tiler_for(&(uint64_t){4 * (begin + 100)}, &(uint64_t){0}, LENGTH_LIMIT);
    tiler.cursor.element = begin;
    struct view view = {job_bytes, 4 * (begin - 10), 4 * (begin + 100), IN_PAGEABLE_MEMORY};
    struct segment segment;
    struct tile tile = {.segments = &segment};
    tiler_advance(&tiler, &view, &tile, &(struct tile_room){1000, 1});
    assert_ptr_equal(segment.data, job_bytes + 9 * sizeof(float));
    assert_int_equal(segment.end, begin + 100);
    assert_true(tiler_is_done(&tiler));
}

TEST(an_unsound_item_is_explained) {
    static const struct {
        uint64_t size, offset;
        enum error_code code;
        const char *words;
    } cases[] = {
        {8, 96, ERROR_BAD_REGION, "8 bytes at offset 96 leaves its region of 100"},
        {0, 104, ERROR_BAD_REGION, "leaves its region"},
        {8, UINT64_MAX - 3, ERROR_BAD_REGION, "leaves its region"},
        {UINT64_MAX - 3, 8, ERROR_BAD_REGION, "leaves its region"},
        {8, 2, ERROR_BAD_REGION, "offset 2 in device memory is not aligned"},
        {7, 0, ERROR_BAD_INPUT, "7 bytes is not a multiple of 4"},
    };
    struct error error;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct tiler tiler = tiler_for(&cases[i].size, &cases[i].offset, 100);
        assert_false(tiler_check_item(&tiler, 0, &error));
        assert_error(&error, cases[i].code, cases[i].words);
    }
    struct tiler at_the_edge = tiler_for(&(uint64_t){4}, &(uint64_t){96}, 100);
    assert_true(tiler_check_item(&at_the_edge, 0, &error));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(plain_inputs_and_batches_are_covered),
        cmocka_unit_test(streams_are_covered),
        cmocka_unit_test(elements_are_numbered_past_32_bits),
        cmocka_unit_test(an_unsound_item_is_explained),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
