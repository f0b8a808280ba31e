/* Each method with parameters and input that make it cut often. */
#pragma once

#include "harness.h"

struct subject {
    const char *name, *method, *dtype;
    const char *params[12]; /* names and values, in turn */
    const char *columns[6]; /* the names that its results must have */
    void *(*make)(size_t size, uint64_t seed);
    size_t step; /* bytes of input for each unit of a test's lengths */
};

/* NULL if there is none. */
const struct subject *subject_named(const char *name);
/* Skips the test if it wants a GPU and there is none. */
gpuchunk_options *subject_on(const struct subject *subject, const char *device);
void assert_columns_are(const gpuchunk_result *result, const char *const *names);
