/* Both back ends against the oracle. TEST_SEED changes the cases, and TEST_EFFORT scales their
 * number, in percent. */
#include <inttypes.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "tests/window/oracle.h"
#include "tests/window/runner.h"
#include "tests/window/series.h"

#define PICK(state, ...)                                                                           \
    ((const double[]){__VA_ARGS__})[random_below(state, COUNT_OF(((double[]){__VA_ARGS__})))]

/* A family of cases. */
struct family {
    uint64_t cases;
    void (*size)(uint64_t *state, struct trial *trial, uint64_t *lengths);
};

enum {
    MOST_ITEMS = 600
};

static uint64_t setting(const char *name, uint64_t usual) {
    const char *text = getenv(name);
    return text ? strtoull(text, NULL, 10) : usual;
}

static uint64_t *window_of(struct trial *trial) {
    return &trial->recipe.params.window.window;
}

static void around_the_window(uint64_t *state, struct trial *trial, uint64_t *lengths) {
    *window_of(trial) = 1 + random_below(state, random_below(state, 2) ? 70 : 5000);
    lengths[0] = random_below(state, 4) ? *window_of(trial) - 1 + random_below(state, 5)
                                        : random_below(state, 4);
}

static void tiny_tiles(uint64_t *state, struct trial *trial, uint64_t *lengths) {
    *window_of(trial) = 1 + random_below(state, 100);
    lengths[0] = random_below(state, 400);
    trial->tile = 1 + random_below(state, random_below(state, 2) ? 8 : 130);
}

static void short_windows(uint64_t *state, struct trial *trial, uint64_t *lengths) {
    *window_of(trial) = 1 + random_below(state, random_below(state, 2) ? 18 : 130);
    lengths[0] = random_below(state, 9000);
    trial->tile = random_below(state, 5000);
}

/* Only a tile of this size takes the GPU's single-precision tier and its listing. */
static uint64_t large_length(const struct trial *trial) {
    return 132 * KIB / dtype_size(trial->recipe.dtype);
}

static void large_tiles(uint64_t *state, struct trial *trial, uint64_t *lengths) {
    *window_of(trial) = 1 + random_below(state, (uint64_t)PICK(state, 4, 20, 50, 50, 300));
    lengths[0] = large_length(trial) * (1 + random_below(state, 2)) + random_below(state, 5000);
    trial->tile = random_below(state, 2) * (large_length(trial) + random_below(state, 999));
}

static void long_windows(uint64_t *state, struct trial *trial, uint64_t *lengths) {
    uint64_t edge = (uint64_t)PICK(state, 500, 1024, 2048, 2304, 4096, 4352, 4608, 9000, 65520);
    *window_of(trial) = edge - 17 + random_below(state, 34);
    lengths[0] = *window_of(trial) + min_u64(9000, 30000000 / edge) + random_below(state, 99);
    /* Short items cost the oracle nothing, and make the tile large. */
    for (uint64_t more = large_length(trial); more > 0 && random_below(state, 200);)
        more -= lengths[trial->item_count++] = min_u64(more, *window_of(trial));
}

static void batches(uint64_t *state, struct trial *trial, uint64_t *lengths) {
    *window_of(trial) = 1 + random_below(state, 64);
    trial->item_count = 1 + random_below(state, MOST_ITEMS);
    uint64_t longest = (uint64_t)PICK(state, 3, 100, 300, 600);
    for (uint64_t i = 0; i < trial->item_count; i++)
        lengths[i] = random_below(state, random_below(state, 100) ? longest : 9000);
    trial->tile = random_below(state, 2) * (1000 + random_below(state, 99000));
}

static struct trial draw_trial(uint64_t *state, uint64_t number, bool wants_gpu) {
    struct trial trial = {
        .recipe = {.method = METHOD_WINDOW, .dtype = (enum dtype)(number % DTYPE_COUNT)},
        .item_count = 1};
    enum venue on_gpu = (enum venue)(ON_GPU + random_below(state, 3));
    trial.venue = wants_gpu ? on_gpu : ON_CPU;
    trial.form = (enum cuts_form)PICK(state, CUTS_ENDS, CUTS_ENDS, CUTS_ENDS, CUTS_ENDS,
                                      CUTS_BITMAP, CUTS_BITMAP, CUTS_COUNT);
    struct window_params *params = &trial.recipe.params.window;
    params->threshold =
        PICK(state, 0.1, 0.1, 0.5, 0.5, 0.5, 0.25, 1. / 3, 0.9, 1e-3, 1e-42, 5e-324, 1 - 0x1p-53);
    params->lengths = (struct length_limits){1, LENGTH_LIMIT};
    if (random_below(state, 4) == 0)
        params->lengths.min = 1 + random_below(state, (uint64_t)PICK(state, 4, 100, 5000));
    if (random_below(state, 5) == 0)
        params->lengths.max =
            params->lengths.min + random_below(state, (uint64_t)PICK(state, 2, 100, 5000));
    return trial;
}

static void check(const struct trial *trial, const struct series *series, enum shape shape,
                  uint64_t number) {
    uint64_t *expected = malloc((series->length + 1) * sizeof *expected);
    uint64_t *found = malloc((series->length + 1) * sizeof *found);
    const struct window_params *params = &trial->recipe.params.window;
    uint64_t count = 0;
    for (uint64_t i = 0, start = 0; i < trial->item_count; start += trial->lengths[i++])
        for (uint64_t left =
                 oracle_window(series->values + start, trial->lengths[i], params, expected + count);
             left > 0; left--)
            expected[count++] += start;

    uint64_t found_count = runner_run(trial, found);
    uint64_t same = trial->form == CUTS_COUNT ? count : 0;
    while (same < min_u64(count, found_count) && found[same] == expected[same])
        same++;
    uint64_t wanted = same < count ? expected[same] : 0;
    free(expected);
    free(found);
    if (same < count || found_count != count)
        fail_msg("case %" PRIu64 " (%s, shape %d, venue %d, window %" PRIu64 ", threshold %g, "
                 "length %" PRIu64 ", tile %" PRIu64 "): %" PRIu64 " chunks, not %" PRIu64
                 "; they differ by end %" PRIu64,
                 number, dtype_name(trial->recipe.dtype), shape, trial->venue, params->window,
                 params->threshold, series->length, trial->tile, found_count, count, wanted);
}

static void check_family(const struct family *family, bool wants_gpu) {
    if (wants_gpu && !runner_has_gpu())
        skip();
    uint64_t state = setting("TEST_SEED", 1) << 32 | family->cases;
    uint64_t first = random_below(&state, 1000);
    for (uint64_t i = 0; i < divide_up(family->cases * setting("TEST_EFFORT", 100), 100); i++) {
        uint64_t lengths[MOST_ITEMS];
        struct trial trial = draw_trial(&state, first + i, wants_gpu);
        family->size(&state, &trial, lengths);
        uint64_t total = 0;
        for (uint64_t item = 0; item < trial.item_count; item++)
            total += lengths[item];
        /* There are 12 types and 13 shapes, so consecutive cases go through every pair. */
        enum shape shape = (enum shape)((first + i) % SHAPE_COUNT);
        struct series series = series_new(&state, &trial.recipe, shape, total);
        trial.data = series.elements;
        trial.lengths = lengths;
        check(&trial, &series, shape, i);
        series_free(&series);
    }
}

static void on_cpu(void **state) {
    check_family(*state, false);
}

static void on_gpu(void **state) {
    check_family(*state, true);
}

/* Every start ties, in more work than one tile may hold. The oracle would take hours, but sums of
 * zeros and ones are exact: the variance is 0.25, which only exceeds t * 0.5 for a smaller t. */
static void check_ties_everywhere(enum venue venue) {
    uint64_t length = WINDOW_LIMIT + max_u64(100, 3000 * setting("TEST_EFFORT", 100));
    uint8_t *samples = malloc(length);
    uint64_t *ends = malloc(length * sizeof *ends);
    for (uint64_t i = 0; i < length; i++)
        samples[i] = i % 2;
    struct trial trial = {
        venue,     {METHOD_WINDOW, DTYPE_U8, {{WINDOW_LIMIT, 0.5, {1, LENGTH_LIMIT}, 0}}},
        CUTS_ENDS, 0,
        samples,   1,
        &length};
    assert_int_equal(runner_run(&trial, ends), 1);
    trial.recipe.params.window.threshold = nextafter(0.5, 0);
    assert_int_equal(runner_run(&trial, ends), length - WINDOW_LIMIT);
    for (uint64_t i = 0; i + 1 < length - WINDOW_LIMIT; i++)
        assert_int_equal(ends[i], i + 2);
    free(samples);
    free(ends);
}

static void ties_everywhere_on_cpu(void **state) {
    (void)state;
    check_ties_everywhere(ON_CPU);
}

static void ties_everywhere_on_gpu(void **state) {
    (void)state;
    if (!runner_has_gpu())
        skip();
    check_ties_everywhere(ON_GPU);
}

#define FAMILY(size, cases, where)                                                                 \
    {                                                                                              \
#size " " #where, where, NULL, NULL, &(struct family) {                                    \
            cases, size                                                                            \
        }                                                                                          \
    }
#define ON_BOTH(size, cases) FAMILY(size, cases, on_cpu), FAMILY(size, cases, on_gpu)

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        ON_BOTH(around_the_window, 624),
        ON_BOTH(tiny_tiles, 468),
        ON_BOTH(short_windows, 1560),
        ON_BOTH(large_tiles, 157),
        ON_BOTH(long_windows, 26),
        ON_BOTH(batches, 156),
        cmocka_unit_test(ties_everywhere_on_cpu),
        cmocka_unit_test(ties_everywhere_on_gpu),
    };
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    runner_start();
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    if (failures == 0)
        runner_stop();
    return failures;
}
