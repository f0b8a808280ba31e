/* Headers as another implementation might write them, right and wrong. */
#include <msgpack.h>

#include "protocol/message.h"
#include "protocol/placement.h"
#include "tests/unit/unit.h"

static void pack_word(msgpack_packer *packer, const char *word) {
    char *end = NULL;
    double number = strtod(word, &end);
    if (word[0] == '{')
        msgpack_pack_map(packer, strtoul(word + 1, NULL, 10));
    else if (strcmp(word, "true") == 0)
        msgpack_pack_true(packer);
    else if (*end)
        msgpack_pack_str_with_body(packer, word, strcmp(word, "''") == 0 ? 0 : strlen(word));
    else if (strpbrk(word, ".n"))
        msgpack_pack_double(packer, number);
    else
        msgpack_pack_int64(packer, (int64_t)number);
}

static struct message message;
static struct error error;

/* `words` are values with spaces between. {N opens a map of N pairs, and '' is an empty string. */
static bool decode(bool is_request, const char *words) {
    msgpack_sbuffer buffer = {0};
    msgpack_packer packer;
    msgpack_packer_init(&packer, &buffer, msgpack_sbuffer_write);
    char *copy = exact_copy(words, strlen(words) + 1);
    for (char *rest = copy; rest;)
        pack_word(&packer, strsep(&rest, " "));
    free(copy);
    bool ok = (is_request ? message_decode_request : message_decode_reply)(
        (uint8_t *)buffer.data, buffer.size, &message, &error);
    msgpack_sbuffer_destroy(&buffer);
    return ok;
}

#define RUN "{5 op run id 7 method window dtype f32 "

TEST(keys_come_in_any_order_and_the_rest_are_defaults) {
    assert_true(decode(true, "{5 params {1 window 8 dtype u16 id 7 method window op run"));
    assert_int_equal(message.recipe.dtype, DTYPE_U16);
    assert_int_equal(message.recipe.params.window.window, 8);
    assert_true(message.recipe.params.window.threshold == 0.1);
    assert_int_equal(message.device, PLACE_AUTO);
    assert_int_equal(message.cuts, CUTS_ENDS);
}

TEST(a_bad_request_is_refused_by_name_and_keeps_its_id) {
    static const struct {
        const char *words;
        enum error_code code;
        const char *cause;
    } cases[] = {
        {"{1 id 7", ERROR_MALFORMED, "no 'op'"},
        {"{2 op dance id 7", ERROR_MALFORMED, "unknown op 'dance'"},
        {"{2 op done id 7", ERROR_MALFORMED, "other direction"},
        {"{2 op detach id 7", ERROR_MALFORMED, "needs the key 'region'"},
        {"{3 op cancel op cancel id 7", ERROR_MALFORMED, "'op' twice"},
        {"{3 1 2 op cancel id 7", ERROR_MALFORMED, "not a string"},
        {"{3 '' 2 op cancel id 7", ERROR_MALFORMED, "no key ''"},
        {"{5 op attach id 7 memory cuda-ipc size 1 handle x", ERROR_MALFORMED, "64 bytes"},
        {"{4 op run id 7 method magic dtype f32", ERROR_UNKNOWN_METHOD, "'magic'"},
        {"{4 op run id 7 method window dtype f8", ERROR_BAD_PARAMETER, "dtype 'f8'"},
        {RUN "colour red", ERROR_MALFORMED, "no key 'colour'"},
        {RUN "tile 1", ERROR_MALFORMED, "no key 'tile'"},
        {RUN "size -1", ERROR_MALFORMED, "'size' must be a whole number"},
        {RUN "more 1", ERROR_MALFORMED, "'more' must be true or false"},
        {RUN "cuts all", ERROR_MALFORMED, "unknown cuts 'all'"},
        {RUN "device 0", ERROR_MALFORMED, "'device' must be a string"},
        {RUN "device tpu", ERROR_BAD_PARAMETER, "not 'tpu'"},
        {RUN "params 1", ERROR_MALFORMED, "'params' must be a map"},
        {RUN "params {1 1 1", ERROR_MALFORMED, "a key of 'params'"},
        {RUN "params {1 width 8", ERROR_BAD_PARAMETER, "no parameter 'width'"},
        {RUN "params {1 window 0", ERROR_BAD_PARAMETER, "from 1 to 65536, not 0"},
        {RUN "params {1 window 65537", ERROR_BAD_PARAMETER, "window must be"},
        {RUN "params {1 window -3", ERROR_BAD_PARAMETER, "not -3"},
        {RUN "params {1 window 8.0", ERROR_BAD_PARAMETER, "floating-point value 8"},
        {RUN "params {1 window true", ERROR_BAD_PARAMETER, "not true"},
        {RUN "params {1 threshold 1", ERROR_BAD_PARAMETER, "strictly between 0 and 1, not 1"},
        {RUN "params {1 threshold 0.0", ERROR_BAD_PARAMETER, "threshold must be"},
        {RUN "params {1 threshold nan", ERROR_BAD_PARAMETER, "not nan"},
        {RUN "params {1 min 0", ERROR_BAD_PARAMETER, "min must be"},
        {RUN "params {1 max 0", ERROR_BAD_PARAMETER, "max must be"},
        {RUN "params {2 min 9 max 8", ERROR_BAD_PARAMETER, "min (9) must not exceed max (8)"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_false(decode(true, cases[i].words));
        assert_error(&error, cases[i].code, cases[i].cause);
        assert_int_equal(message.id, 7);
    }
}

TEST(a_refused_request_still_owns_its_descriptor) {
    assert_false(decode(true, "{4 op run op run id 7 fds 1"));
    assert_int_equal(message.fds, 1);
}

TEST(a_header_without_a_usable_id_has_none) {
    static const char *const cases[] = {"7", "{2 op cancel id x", "{3 op cancel id 7 id 8"};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_false(decode(true, cases[i]));
        assert_int_equal(error.code, ERROR_MALFORMED);
        assert_int_equal(message.id, 0);
    }
}

TEST(a_reply_may_have_keys_from_a_later_version) {
    assert_true(decode(false, "{4 op done id 7 colour {1 a b tile 1"));
    assert_int_equal(message.id, 7);
    assert_int_equal(message.error.code, ERROR_NONE);
}

TEST(an_unknown_error_is_never_a_success) {
    assert_true(decode(false, "{3 op done id 7 error on_fire"));
    assert_int_equal(message.error.code, ERROR_INTERNAL);
    assert_true(decode(false, "{3 op done id 7 error ''"));
    assert_int_equal(message.error.code, ERROR_INTERNAL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(keys_come_in_any_order_and_the_rest_are_defaults),
        cmocka_unit_test(a_bad_request_is_refused_by_name_and_keeps_its_id),
        cmocka_unit_test(a_refused_request_still_owns_its_descriptor),
        cmocka_unit_test(a_header_without_a_usable_id_has_none),
        cmocka_unit_test(a_reply_may_have_keys_from_a_later_version),
        cmocka_unit_test(an_unknown_error_is_never_a_success),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
