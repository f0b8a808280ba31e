/* Families of seeded cases, each run on both back ends. TEST_SEED changes the cases, and
 * TEST_EFFORT scales their number, in percent. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "tests/methods/runner.h"
#include "tests/methods/series.h"

#define PICK(state, ...)                                                                           \
    ((const double[]){__VA_ARGS__})[random_below(state, COUNT_OF(((double[]){__VA_ARGS__})))]

struct family {
    uint64_t cases;
    /* Numbers are consecutive, from a random start. The trial has its venue and form. */
    void (*check)(uint64_t *state, uint64_t number, struct trial *trial, const void *context);
    const void *context;
};

void family_on_cpu(void **family);
void family_on_gpu(void **family);

#define FAMILY_ON(where, name, ...)                                                                \
    {                                                                                              \
        name " on_" #where, family_on_##where, NULL, NULL, &(struct family) {                      \
            __VA_ARGS__                                                                            \
        }                                                                                          \
    }
#define ON_BOTH(name, ...) FAMILY_ON(cpu, name, __VA_ARGS__), FAMILY_ON(gpu, name, __VA_ARGS__)

uint64_t test_effort(void);

/* All of main. An argument picks tests by a pattern, such as '*gpu'. */
int run_cases(const struct CMUnitTest *tests, size_t count, char **argv);
