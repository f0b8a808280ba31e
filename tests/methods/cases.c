#include "tests/methods/cases.h"

#include <stdlib.h>

static uint64_t setting(const char *name, uint64_t usual) {
    const char *text = getenv(name);
    return text ? strtoull(text, NULL, 10) : usual;
}

uint64_t test_effort(void) {
    return setting("TEST_EFFORT", 100);
}

static void check_family(const struct family *family, bool wants_gpu) {
    uint64_t state = setting("TEST_SEED", 1) << 32 | family->cases;
    uint64_t first = random_below(&state, 1000);
    for (uint64_t i = 0; i < divide_up(family->cases * test_effort(), 100); i++) {
        enum venue on_gpu = (enum venue)(ON_GPU + random_below(&state, 3));
        struct trial trial = {.venue = wants_gpu ? on_gpu : ON_CPU, .item_count = 1};
        trial.form = (enum cuts_form)PICK(&state, CUTS_ENDS, CUTS_ENDS, CUTS_ENDS, CUTS_ENDS,
                                          CUTS_BITMAP, CUTS_BITMAP, CUTS_COUNT);
        family->check(&state, first + i, &trial, family->context);
    }
}

void family_on_cpu(void **family) {
    check_family(*family, false);
}

void family_on_gpu(void **family) {
    if (!runner_has_gpu())
        skip();
    check_family(*family, true);
}

int run_cases(const struct CMUnitTest *tests, size_t count, char **argv) {
    if (argv[1])
        cmocka_set_test_filter(argv[1]);
    runner_start();
    int failures = _cmocka_run_group_tests(argv[0], tests, count, NULL, NULL);
    /* A failed case may have left its job running. */
    if (failures == 0)
        runner_stop();
    return failures;
}
