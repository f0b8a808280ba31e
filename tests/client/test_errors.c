/* Bad options and input get an error that names the cause, and the client goes on working. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "harness.h"

static const float zeros[1000];

static void assert_refused(gpuchunk_client *client, gpuchunk_input input, const char *code,
                           const char *words) {
    gpuchunk_options *options = window_on("cpu");
    gpuchunk_result *result = NULL;
    assert_fails(gpuchunk_run(client, options, &input, &result), code, words);
    assert_null(result);
    gpuchunk_result_free(run_ok(client, options, floats(zeros, COUNT(zeros))));
    gpuchunk_options_free(options);
}

static void bad_options(void **state) {
    (void)state;
    gpuchunk_options *options = window_on("auto");
    assert_fails(gpuchunk_options_new("windows", &options), "unknown_method", "'windows'");
    assert_fails(gpuchunk_options_new(NULL, &options), "bad_parameter", "gpuchunk_options_new");
    assert_fails(gpuchunk_options_set_integer(options, "size", 1), "bad_parameter", "'size'");
    assert_fails(gpuchunk_options_set_integer(options, "window", 0), "bad_parameter", "not 0");
    assert_fails(gpuchunk_options_set_real(options, "threshold", 1), "bad_parameter", "not 1");
    assert_fails(gpuchunk_options_set_text(options, "window", "-8"), "bad_parameter", "'-8'");
    assert_fails(gpuchunk_options_set_text(options, "threshold", "0.5x"), "bad_parameter", "0.5x");
    assert_fails(gpuchunk_options_set_device(options, "tpu"), "bad_parameter", "'tpu'");
    assert_fails(gpuchunk_options_set_cuts(options, (gpuchunk_cuts)3), "bad_parameter", "form");

    gpuchunk_input input = floats(zeros, COUNT(zeros));
    gpuchunk_result *result;
    assert_ok(gpuchunk_options_set_text(options, "min", "400"));
    assert_ok(gpuchunk_options_set_integer(options, "max", 300));
    assert_fails(gpuchunk_run(fixture.local, options, &input, &result), "bad_parameter", "min");
    assert_ok(gpuchunk_options_set_integer(options, "max", 400));
    result = run_ok(fixture.local, options, input);
    assert_same_ends(result, &(gpuchunk_result){3, 1000, .ends = (uint64_t[]){400, 800, 1000}});
    gpuchunk_result_free(result);
    assert_ok(gpuchunk_options_set_device(options, "999"));
    assert_fails(gpuchunk_run(fixture.local, options, &input, &result), "no_device", "");
    gpuchunk_options_free(options);
}

static void methods_of_bytes_take_no_other_type(void **state) {
    (void)state;
    gpuchunk_options *options = method_on("xet", "cpu");
    gpuchunk_input input = floats(zeros, COUNT(zeros));
    assert_fails(gpuchunk_run(fixture.local, options, &input, &(gpuchunk_result *){NULL}),
                 "bad_parameter", "xet takes bytes");
    gpuchunk_options_free(options);
}

static void only_whole_digests_are_spelled(void **state) {
    (void)state;
    const uint8_t bytes[] = {0x01, 0x23, 0x45, 0x67, 0x89, 0xab, 0xcd, 0xef};
    gpuchunk_column column = {
        .type = GPUCHUNK_COLUMN_DIGEST, .entries = 1, .entry_size = sizeof bytes, .data = bytes};
    char text[2 * sizeof bytes + 1];
    assert_ok(gpuchunk_column_hex(&column, 0, text, sizeof text));
    assert_string_equal(text, "0123456789abcdef");
    column.type = GPUCHUNK_COLUMN_XET_HASH;
    assert_ok(gpuchunk_column_hex(&column, 0, text, sizeof text));
    assert_string_equal(text, "efcdab8967452301");
    assert_fails(gpuchunk_column_hex(&column, 0, text, sizeof text - 1), "bad_parameter", "room");
    assert_fails(gpuchunk_column_hex(&column, 1, text, sizeof text), "bad_parameter", "entry");
    column.type = GPUCHUNK_COLUMN_F64;
    assert_fails(gpuchunk_column_hex(&column, 0, text, sizeof text), "bad_parameter", "numbers");
}

static void bad_inputs(void **state) {
    (void)state;
    const uint64_t huge[] = {UINT64_MAX, 8};
    const struct {
        gpuchunk_input input;
        const char *code, *words;
    } cases[] = {
        {{.dtype = NULL}, "bad_parameter", "window needs a dtype"},
        {{.dtype = "f128"}, "bad_parameter", "'f128'"},
        {{"f32", .size = 4}, "bad_parameter", "no data"},
        {{"f32", .data = zeros, .size = 7}, "bad_input", "multiple"},
        {{"f32", .source = GPUCHUNK_BUFFER}, "bad_parameter", "no buffer"},
        {{"f32", .source = GPUCHUNK_STREAM}, "bad_parameter", "gpuchunk_job_start"},
        {{"f32", .source = (gpuchunk_source)9}, "bad_parameter", "source"},
        {{"f32", GPUCHUNK_FILE, .fd = -1}, "bad_input", "descriptor -1"},
        {{"f32", .reserved = {1}}, "bad_parameter", "reserved"},
        {{"f32", .items = 2}, "bad_parameter", "sizes"},
        {{"f32", .sizes = huge}, "bad_parameter", "not 0"},
        {{"f32", .items = 2000000, .sizes = huge}, "too_large", "not 2000000"},
        {{"f32", .items = 2, .sizes = huge}, "too_large", "overflow"},
        {{"f32", .items = 2, .sizes = huge, .offsets = huge}, "bad_parameter", "offsets"},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_refused(fixture.local, cases[i].input, cases[i].code, cases[i].words);
}

static void bad_files(void **state) {
    (void)state;
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    gpuchunk_input input = {"f32", GPUCHUNK_FILE, ends[0], .size = 4};
    assert_refused(fixture.local, input, "bad_input", "regular file");
    assert_refused(fixture.tcp, input, "denied", "Unix socket");
    close(ends[0]);
    close(ends[1]);
}

static void bad_buffers(void **state) {
    (void)state;
    gpuchunk_input input = {"f32", GPUCHUNK_BUFFER, .offset = 4, .size = 64};
    assert_fails(gpuchunk_buffer_new(fixture.tcp, 64, &input.buffer), "denied", "Unix socket");
    assert_fails(gpuchunk_buffer_new(fixture.local, 0, &input.buffer), "bad_parameter", "empty");
    assert_fails(gpuchunk_buffer_new(fixture.local, UINT64_MAX, &input.buffer), "no_memory", "");
    assert_true(gpuchunk_buffer_from_cuda_ipc(fixture.local, zeros, 64, &input.buffer) < 0);
    assert_null(input.buffer);

    assert_ok(gpuchunk_buffer_new(fixture.local, 64, &input.buffer));
    assert_refused(fixture.local, input, "bad_region", "");
    assert_refused(fixture.tcp, input, "bad_region", "another client");

    gpuchunk_options *options = window_on("cpu");
    assert_ok(gpuchunk_options_set_integer(options, "max", 10));
    assert_ok(gpuchunk_options_set_output(options, input.buffer));
    gpuchunk_input long_input = floats(zeros, COUNT(zeros));
    assert_fails(gpuchunk_run(fixture.local, options, &long_input, &(gpuchunk_result *){NULL}),
                 "too_large", "");
    gpuchunk_options_free(options);
    gpuchunk_buffer_free(input.buffer);
}

static void items_fail_one_by_one(void **state) {
    gpuchunk_options *options = window_on(*state);
    const uint64_t sizes[] = {400, 7, 800, 5, 0};
    gpuchunk_input input = {"f32", .data = zeros, .items = COUNT(sizes), .sizes = sizes};
    gpuchunk_result *result = run_ok(fixture.local, options, input);
    assert_int_equal(result->items, COUNT(sizes));
    assert_int_equal(result->failed, 2);
    for (uint64_t i = 0; i < COUNT(sizes); i++) {
        const gpuchunk_error *error = gpuchunk_result_item_error(result, i);
        assert_string_equal(error ? error->code : "", sizes[i] % 4 ? "bad_input" : "");
        assert_true(error || result->lengths[i] == sizes[i] / 4);
    }
    gpuchunk_result_free(result);
    gpuchunk_options_free(options);
}

static void a_plan_names_its_device_or_the_fault(void **state) {
    gpuchunk_options *options = window_on(*state);
    gpuchunk_plan *plan;
    assert_fails(gpuchunk_plan_get(fixture.tcp, options, "x", 8, &plan), "bad_parameter", "'x'");
    assert_ok(gpuchunk_plan_get(fixture.tcp, options, "f32", 1 << 30, &plan));
    assert_memory_equal(plan->device, *state, strlen(*state));
    assert_true(plan->tile > 0 && strlen(plan->reason) > 0);
    gpuchunk_plan_free(plan);
    gpuchunk_options_free(options);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bad_options),
        cmocka_unit_test(methods_of_bytes_take_no_other_type),
        cmocka_unit_test(only_whole_digests_are_spelled),
        cmocka_unit_test(bad_inputs),
        cmocka_unit_test(bad_files),
        cmocka_unit_test(bad_buffers),
        ON_EACH_DEVICE(items_fail_one_by_one),
        ON_EACH_DEVICE(a_plan_names_its_device_or_the_fault),
    };
    return cmocka_run_group_tests(tests, set_up_small_tiles, tear_down);
}
