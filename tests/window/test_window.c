/* `window` on both back ends, against the oracle. */
#include <math.h>
#include <stdlib.h>

#include "tests/methods/numbers.h"
#include "tests/window/oracle.h"

enum {
    MOST_ITEMS = 600
};

/* What sets a family apart: its windows, lengths and tiles. */
struct sizing {
    void (*draw)(uint64_t *state, struct trial *trial, uint64_t *lengths);
};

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

/* Large enough for selection to use its tables. */
static void short_chunks(uint64_t *state, struct trial *trial, uint64_t *lengths) {
    struct length_limits *limits = &trial->recipe.params.window.lengths;
    *window_of(trial) = 1 + random_below(state, 8);
    limits->min = 1 + random_below(state, 5);
    limits->max = (uint64_t)PICK(state, 5, 7, 12, 129, 200, (double)LENGTH_LIMIT);
    lengths[0] = 400000 + random_below(state, 5000);
    trial->tile = 197000 + random_below(state, 999);
    trial->recipe.params.window.stats = false;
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

static void draw_params(uint64_t *state, struct window_params *params) {
    params->threshold =
        PICK(state, 0.1, 0.1, 0.5, 0.5, 0.5, 0.25, 1. / 3, 0.9, 1e-3, 1e-42, 5e-324, 1 - 0x1p-53);
    params->lengths = draw_length_limits(state);
    params->stats = random_below(state, 3) == 0;
}

static uint64_t ask_oracle(const double *x, uint64_t length, const union params *params,
                           uint64_t *ends) {
    return oracle_window(x, length, &params->window, ends);
}

static void check_case(uint64_t *state, uint64_t number, struct trial *trial, const void *sizing) {
    /* There are 12 types and 13 shapes, so consecutive cases go through every pair. */
    enum shape shape = (enum shape)(number % SHAPE_COUNT);
    uint64_t lengths[MOST_ITEMS];
    trial->recipe = (struct recipe){.method = METHOD_WINDOW, .dtype = number % DTYPE_COUNT};
    draw_params(state, &trial->recipe.params.window);
    ((const struct sizing *)sizing)->draw(state, trial, lengths);
    uint64_t total = 0;
    for (uint64_t item = 0; item < trial->item_count; item++)
        total += lengths[item];
    struct series series = series_new(state, &trial->recipe, shape, total);
    check_against(ask_oracle, *trial, &series, lengths, number);
    series_free(&series);
}

/* Every start ties, in more work than one tile may hold. The oracle would take hours, but sums of
 * zeros and ones are exact: the variance is 0.25, which only exceeds t * 0.5 for a smaller t. */
static void check_ties_everywhere(enum venue venue) {
    uint64_t length = WINDOW_LIMIT + max_u64(100, 3000 * test_effort());
    uint8_t *samples = malloc(length);
    uint64_t *ends = malloc(length * sizeof *ends);
    for (uint64_t i = 0; i < length; i++)
        samples[i] = i % 2;
    struct trial trial = {.venue = venue, .data = samples, .item_count = 1, .lengths = &length};
    trial.recipe =
        (struct recipe){METHOD_WINDOW, DTYPE_U8, {{WINDOW_LIMIT, 0.5, {1, LENGTH_LIMIT}, 0}}};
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

static void an_outlier_costs_a_long_chunk_no_digits(void **state) {
    (void)state;
    uint64_t length = 1 << 22;
    float *samples = malloc(length * sizeof *samples);
    for (uint64_t i = 0; i < length; i++)
        samples[i] = i ? 0.375F : 0x1p30F;
    uint64_t end = 0;
    double mean = 0;
    struct trial trial = {
        .data = samples, .item_count = 1, .lengths = &length, .columns[2] = &mean};
    trial.recipe = (struct recipe){METHOD_WINDOW, DTYPE_F32, {{32, 0.1, {length, length}, true}}};
    assert_int_equal(runner_run(&trial, &end), 1);
    assert_true(fabs(mean - (0x1p30 + 0.375 * (double)(length - 1)) / (double)length) < 1e-10);
    free(samples);
}

#define FAMILY(draw, cases) ON_BOTH(#draw, cases, check_case, &(struct sizing){draw})

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        FAMILY(around_the_window, 624),
        FAMILY(tiny_tiles, 468),
        FAMILY(short_windows, 1560),
        FAMILY(large_tiles, 157),
        FAMILY(short_chunks, 27),
        FAMILY(long_windows, 26),
        FAMILY(batches, 156),
        cmocka_unit_test(an_outlier_costs_a_long_chunk_no_digits),
        cmocka_unit_test(ties_everywhere_on_cpu),
        cmocka_unit_test(ties_everywhere_on_gpu),
    };
    (void)argc;
    return run_cases(tests, COUNT_OF(tests), argv);
}
