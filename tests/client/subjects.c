#include "subjects.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static void *make_series(size_t size, uint64_t seed) {
    return make_samples(size / sizeof(float), seed);
}

static void *make_series_with_gaps(size_t size, uint64_t seed) {
    float *samples = make_series(size, seed);
    for (size_t i = 0; i < size / sizeof(float); i++)
        if (next_random(&seed) % 500 == 0 || i / 700 % 50 == 3)
            samples[i] = NAN;
    return samples;
}

/* Random, but for stretches of zeros, where only the longest size ends a chunk. */
static void *make_bytes(size_t size, uint64_t seed) {
    uint8_t *bytes = malloc(size + 1);
    for (size_t i = 0; bytes && i < size; i++)
        bytes[i] = i / 200000 % 5 == 1 ? 0 : (uint8_t)(next_random(&seed) >> 20);
    return bytes;
}

static void *make_weights(size_t size, uint64_t seed) {
    uint8_t *weights = malloc(size + 1);
    for (size_t i = 0; i < size; i++)
        weights[i] = (uint8_t)(255 / (1 + next_random(&seed) % 300));
    return weights;
}

#define STATISTICS "min", "max", "mean", "variance", "missing"

static const struct subject subjects[] = {
    {"window", "window", "f32", {NULL}, {NULL}, make_series, sizeof(float)},
    {"shift",
     "shift",
     "f32",
     {"threshold", "10", "stats", "true"},
     {STATISTICS},
     make_series_with_gaps,
     sizeof(float)},
    {"window-stats",
     "window",
     "f32",
     {"stats", "true", "max", "30000"},
     {STATISTICS},
     make_series_with_gaps,
     sizeof(float)},
    {"fastcdc",
     "fastcdc",
     NULL,
     {"min", "64", "avg", "256", "max", "1024"},
     {"digest"},
     make_bytes,
     1},
    {"fastcdc-sha256", "fastcdc", NULL, {"digest", "sha256"}, {"digest"}, make_bytes, 3},
    {"fastcdc-cuts",
     "fastcdc",
     NULL,
     {"digest", "none", "min", "999", "avg", "4001"},
     {NULL},
     make_bytes,
     1},
    {"xet", "xet", NULL, {NULL}, {"digest", "file_hash"}, make_bytes, 3},
    {"budget", "budget", "u8", {"budget", "3000"}, {"weight"}, make_weights, 1},
};

const struct subject *subject_named(const char *name) {
    for (size_t i = 0; i < COUNT(subjects); i++)
        if (strcmp(subjects[i].name, name) == 0)
            return &subjects[i];
    return NULL;
}

gpuchunk_options *subject_on(const struct subject *subject, const char *device) {
    gpuchunk_options *options = method_on(subject->method, device);
    for (const char *const *param = subject->params; *param; param += 2)
        assert_ok(gpuchunk_options_set_text(options, param[0], param[1]));
    return options;
}

void assert_columns_are(const gpuchunk_result *result, const char *const *names) {
    const gpuchunk_column *column = result->columns;
    for (; column && *names; column = column->next)
        assert_ptr_equal(gpuchunk_result_column(result, *names++), column);
    assert_true(!column && !*names);
}
