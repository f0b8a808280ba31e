/* Runs the example in docs/c-library.md, built against the shared library, from PATH. */
#include <stdio.h>
#include <stdlib.h>

#include "harness.h"

static void the_example_prints_its_cuts(void **state) {
    (void)state;
    setenv("GPUCHUNK_ADDRESS", fixture.daemon.local, 1);
    FILE *output = popen("gpuchunk-example", "r"); /* NOLINT(cert-env33-c): a fixed command */
    assert_non_null(output);
    char text[64] = "";
    assert_true(fread(text, 1, sizeof text - 1, output) > 0);
    assert_int_equal(pclose(output), 0);
    assert_string_equal(text, "300\n700\n1000\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_example_prints_its_cuts)};
    return cmocka_run_group_tests(tests, set_up_default_tiles, tear_down);
}
