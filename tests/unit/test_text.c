/* What users type: addresses, devices, amounts and parameters. */
#include "protocol/address.h"
#include "protocol/amount.h"
#include "protocol/method.h"
#include "protocol/placement.h"
#include "tests/unit/unit.h"

static struct error error;

TEST(addresses_are_split) {
    struct address address;
    assert_true(address_parse("unix:/run/a:b", &address, &error));
    assert_false(address.is_tcp);
    assert_string_equal(address.local.sun_path, "/run/a:b");
    static const char *const cases[][3] = {
        {"tcp:localhost:0", "localhost", "0"},
        {"tcp:127.0.0.1:65535", "127.0.0.1", "65535"},
        {"tcp:[::1]:80", "::1", "80"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_true(address_parse(cases[i][0], &address, &error));
        assert_true(address.is_tcp);
        assert_string_equal(address.host, cases[i][1]);
        assert_string_equal(address.port, cases[i][2]);
    }
}

TEST(a_bad_address_says_what_it_lacks) {
    static const char *const cases[][2] = {
        {"", "neither"},         {"/run/socket", "neither"},  {"unix:", "1 to 107 bytes"},
        {"tcp:host", "a port"},  {"tcp:host:", "a port"},     {"tcp:host:65536", "a port"},
        {"tcp:[::1]", "a port"}, {"tcp:host:http", "a port"}, {"tcp::80", "a host"},
        {"tcp:[]:80", "a host"},
    };
    struct address address;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_false(address_parse(cases[i][0], &address, &error));
        assert_error(&error, ERROR_BAD_PARAMETER, cases[i][1]);
    }
}

TEST(a_path_is_never_cut_short) {
    struct address address;
    char text[128] = "unix:";
    memset(text + 5, 'x', 107);
    assert_true(address_parse(text, &address, &error));
    assert_string_equal(address.local.sun_path, text + 5);
    text[5 + 107] = 'x';
    assert_false(address_parse(text, &address, &error));
}

TEST(placements_are_read_and_named) {
    static const struct {
        const char *text, *name;
        int placement;
    } good[] = {
        {"auto", "auto", PLACE_AUTO}, {"gpu", "gpu", PLACE_ANY_GPU},
        {"cpu", "cpu", PLACE_CPU},    {"0", "gpu:0", 0},
        {"gpu:12", "gpu:12", 12},
    };
    int placement = 0;
    for (size_t i = 0; i < COUNT_OF(good); i++) {
        char name[PLACEMENT_NAME_SIZE];
        assert_true(placement_parse(good[i].text, &placement, &error));
        assert_int_equal(placement, good[i].placement);
        placement_name(placement, name);
        assert_string_equal(name, good[i].name);
    }
    static const char *const bad[] = {"", "-1", "gpu:", "gpu:x", "cpu:0", "1 ", "4294967296"};
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        assert_false(placement_parse(bad[i], &placement, &error));
        assert_error(&error, ERROR_BAD_PARAMETER, bad[i]);
    }
}

TEST(amounts_have_units) {
    static const struct {
        bool (*parse)(const char *text, uint64_t *amount);
        const char *text;
        uint64_t amount;
    } cases[] = {
        {size_parse, "0", 0},
        {size_parse, "4096", 4096},
        {size_parse, "512k", 512 * KIB},
        {size_parse, "2.5GiB", 2560 * MIB},
        {size_parse, "10MB", 10000000},
        {duration_parse, "30", 30000},
        {duration_parse, "250ms", 250},
        {duration_parse, "1.001s", 1001},
        {duration_parse, "10m", 600000},
        {duration_parse, "2h", 7200000},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        uint64_t amount = 1;
        assert_true(cases[i].parse(cases[i].text, &amount));
        assert_int_equal(amount, cases[i].amount);
    }
}

TEST(other_text_is_no_amount) {
    static const char *const cases[] = {"", "m", "-1", "1x", "1 m", "nan", "inf", "1e30"};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        uint64_t amount = 0;
        assert_false(size_parse(cases[i], &amount));
        assert_false(duration_parse(cases[i], &amount));
    }
}

TEST(a_refused_parameter_is_quoted_and_changes_nothing) {
    static const char *const cases[][2] = {
        {"window", "-1"},     {"window", "8.5"},  {"window", "8x"},
        {"threshold", "0,5"}, {"threshold", "2"}, {"max", "18446744073709551616"},
    };
    const struct recipe before = window_recipe(DTYPE_F32, 8);
    struct recipe recipe = before;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_false(recipe_set_text(&recipe, cases[i][0], cases[i][1], &error));
        assert_error(&error, ERROR_BAD_PARAMETER, cases[i][0]);
        assert_contains(error.message, cases[i][1]);
        assert_true(recipe_equal(&recipe, &before));
    }
    assert_true(recipe_set_text(&recipe, "threshold", "2.5e-1", &error));
    assert_true(recipe.params.window.threshold == 0.25);
    assert_false(recipe_equal(&recipe, &before));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(addresses_are_split),
        cmocka_unit_test(a_bad_address_says_what_it_lacks),
        cmocka_unit_test(a_path_is_never_cut_short),
        cmocka_unit_test(placements_are_read_and_named),
        cmocka_unit_test(amounts_have_units),
        cmocka_unit_test(other_text_is_no_amount),
        cmocka_unit_test(a_refused_parameter_is_quoted_and_changes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
