/* `shift` on both back ends, against the oracle. tests/cli/test_shift.py judges the rule itself. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#ifdef HAVE_CUDA
#include <cuda_runtime_api.h>
#endif

#include "tests/methods/numbers.h"
#include "tests/shift/oracle.h"

/* What sets a family apart. */
struct sizing {
    int longest_window; /* as a power of two */
    uint64_t most_items, longest_item, largest_tile;
};

enum {
    MOST_ITEMS = 300
};

static _Atomic bool has_little_shared_memory;

#ifdef HAVE_CUDA
typeof(cudaDeviceGetAttribute) __real_cudaDeviceGetAttribute, __wrap_cudaDeviceGetAttribute;

/* Lets any GPU take the path of those whose shared memory cannot hold long windows. */
cudaError_t __wrap_cudaDeviceGetAttribute(int *value, enum cudaDeviceAttr attribute, int gpu) {
    cudaError_t status = __real_cudaDeviceGetAttribute(value, attribute, gpu);
    if (attribute == cudaDevAttrMaxSharedMemoryPerBlockOptin && has_little_shared_memory)
        *value = 64 * KIB;
    return status;
}
#endif

static void draw_params(uint64_t *state, const struct sizing *sizing, struct shift_params *params) {
    uint64_t most = 2 + random_below(state, (uint64_t)sizing->longest_window - 1);
    if (random_below(state, 2))
        most = (uint64_t)sizing->longest_window - random_below(state, 2);
    params->max_window = (uint64_t)1 << most;
    params->min_window = (uint64_t)4 << random_below(state, random_below(state, 2) ? most - 1 : 1);
    /* At a low threshold, noise alone brings many scores close to it and to the screen. */
    params->threshold = PICK(state, 30, 30, 30, 15, 8, 4, 1, 0.01, 5e-324, 200);
    params->lengths = draw_length_limits(state);
    params->stats = random_below(state, 4) == 0;
}

/* Stretches of several shapes, levels and scales, so that there is change to find. */
static struct series patchwork(uint64_t *state, enum dtype dtype, enum shape usual,
                               uint64_t length) {
    const struct recipe model = {
        METHOD_WINDOW, dtype, {.window = {.window = 32, .threshold = 0.1}}};
    size_t size = dtype_size(dtype);
    struct series whole = series_new(state, &model, usual, length);
    uint64_t longest = (uint64_t)PICK(state, 20, 300, 3000);
    /* These put float64 samples on both sides of a band's edge, and deep within the bands. */
    double scale = PICK(state, 1, 1, 0x1p345, 0x1p-355, 0x1p1000, 0x1p-1070);
    for (uint64_t at = 0, count; at < length; at += count) {
        count = min_u64(length - at, 1 + random_below(state, longest));
        enum shape shape = random_below(state, 3) ? usual : random_below(state, SHAPE_COUNT);
        struct series patch = series_new(state, &model, shape, count);
        uint64_t gap =
            dtype >= DTYPE_F16 && !random_below(state, 6) ? 6 + random_below(state, 4) : 0;
        gap = min_u64(count, gap == 9 ? longest : gap);
        memset(patch.elements, 0xff, gap * size);
        for (uint64_t i = 0; i < count; i++)
            whole.values[at + i] =
                i < gap ? NAN : patch.values[i] * (dtype == DTYPE_F64 ? scale : 1);
        memcpy((uint8_t *)whole.elements + at * size,
               dtype == DTYPE_F64 ? whole.values + at : patch.elements, count * size);
        series_free(&patch);
    }
    return whole;
}

static uint64_t ask_oracle(const double *x, uint64_t length, const union params *params,
                           uint64_t *ends) {
    return oracle_shift(x, length, &params->shift, ends);
}

static void check_case(uint64_t *state, uint64_t number, struct trial *trial, const void *context) {
    const struct sizing *sizing = context;
    /* Float64 has the most ways to go wrong. */
    enum dtype dtype = random_below(state, 4) ? number % DTYPE_COUNT : DTYPE_F64;
    trial->recipe = (struct recipe){.method = METHOD_SHIFT, .dtype = dtype};
    draw_params(state, sizing, &trial->recipe.params.shift);
    has_little_shared_memory = random_below(state, 2);
    trial->tile = random_below(state, 4) ? 1 + random_below(state, sizing->largest_tile) : 0;
    trial->item_count = 1 + random_below(state, sizing->most_items);
    uint64_t lengths[MOST_ITEMS];
    uint64_t total = 0;
    for (uint64_t i = 0; i < trial->item_count; i++)
        total += lengths[i] = random_below(state, sizing->longest_item);
    struct series series = patchwork(state, dtype, number % SHAPE_COUNT, total);
    check_against(ask_oracle, *trial, &series, lengths, number);
    series_free(&series);
}

int main(int argc, char **argv) {
    (void)argc;
    const struct CMUnitTest tests[] = {
        ON_BOTH("a few samples", 600, check_case, &(struct sizing){4, 1, 24, 30}),
        ON_BOTH("tiny tiles", 312, check_case, &(struct sizing){5, 2, 300, 6}),
        ON_BOTH("usual windows", 468, check_case, &(struct sizing){7, 2, 6000, 5000}),
        ON_BOTH("long windows", 104, check_case, &(struct sizing){10, 3, 9000, 9000}),
        ON_BOTH("large tiles", 26, check_case, &(struct sizing){9, 1, 150000, 150000}),
        ON_BOTH("batches", 52, check_case, &(struct sizing){8, MOST_ITEMS, 300, 60000}),
        ON_BOTH("inputs shorter than the windows", 53, check_case,
                &(struct sizing){7, MOST_ITEMS, 70, 60}),
    };
    return run_cases(tests, COUNT_OF(tests), argv);
}
