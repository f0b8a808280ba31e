/* What only a seat on a GPU reaches in the daemon. It runs on a thread, with a scripted GPU. */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "daemon/program.h"
#include "gpu/device.h"
#include "tests/client/harness.h"
#include "tests/unit/script.h"
#include "tests/unit/unit.h"

/* A file of this many takes three staging blocks. */
#define SAMPLE_COUNT (STAGING_BLOCK_BYTES * 5 / 2 / sizeof(float))
#define SAMPLE_BYTES (SAMPLE_COUNT * sizeof(float))

static char folder[] = "/tmp/gpuchunk-test-XXXXXX";
static char address[64];
static pthread_t daemon_thread;
static gpuchunk_client *client;
static gpuchunk_options *options;
static float *samples;
static gpuchunk_result *expected;

static void *serve(void *unused) {
    char *arguments[] = {"gpuchunkd", "--listen", address, "--threads", "2", NULL};
    assert_int_equal(program_run(COUNT_OF(arguments) - 1, arguments, &scripted_driver), 0);
    return unused;
}

static void assert_runs_on(const char *device, gpuchunk_input input) {
    gpuchunk_result *result = run_ok(client, options, input);
    assert_string_equal(result->device, device);
    assert_same_ends(result, expected);
    gpuchunk_result_free(result);
}

static void assert_run_fails(gpuchunk_input input, const char *code, const char *words) {
    gpuchunk_result *result = NULL;
    assert_fails(gpuchunk_run(client, options, &input, &result), code, words);
}

static int start_daemon(void **state) {
    (void)state;
    script_begin(&(struct scripted_gpu){9, 0, 16 * GIB, 16 * GIB, false}, 1);
    assert_non_null(mkdtemp(folder));
    (void)snprintf(address, sizeof address, "unix:%s/socket", folder);
    assert_int_equal(pthread_create(&daemon_thread, NULL, serve, NULL), 0);
    while (gpuchunk_client_open(address, &client) != 0)
        usleep(1000);
    samples = make_samples(SAMPLE_COUNT, 1);
    options = window_on("cpu");
    expected = run_ok(client, options, floats(samples, SAMPLE_COUNT));
    assert_ok(gpuchunk_options_set_device(options, "auto"));
    /* The pool, with its pinned staging blocks, now exists. */
    assert_runs_on("gpu:0", floats(samples, SAMPLE_COUNT));
    return 0;
}

static int restart_count(void **state) {
    (void)state;
    script_restart_count();
    return 0;
}

static gpuchunk_input all_of(gpuchunk_buffer *buffer, uint64_t offset) {
    return (gpuchunk_input){"f32", GPUCHUNK_BUFFER, .buffer = buffer, .offset = offset,
                            .size = SAMPLE_BYTES};
}

static void run_shared_twice(enum residence residence) {
    gpuchunk_buffer *buffer = NULL;
    assert_ok(gpuchunk_buffer_new(client, SAMPLE_BYTES, &buffer));
    memcpy(gpuchunk_buffer_data(buffer), samples, SAMPLE_BYTES);
    for (int i = 0; i < 2; i++) {
        int tile = script_calls(0, CALL_TILE);
        assert_runs_on("gpu:0", all_of(buffer, 0));
        assert_int_equal(script_tile(0, tile).first.residence, residence);
    }
    assert_int_equal(script_calls(0, CALL_PIN), 1);
    assert_int_equal(script_calls(0, CALL_EQUIP), 0);
    gpuchunk_buffer_free(buffer);
}

TEST(a_shared_buffer_is_pinned_once) {
    run_shared_twice(IN_PINNED_MEMORY);
}

TEST(a_buffer_that_cannot_be_pinned_still_serves) {
    script_fail(0, CALL_PIN, 0, ERROR_NO_MEMORY);
    run_shared_twice(IN_PAGEABLE_MEMORY);
}

TEST(a_file_goes_through_staging_blocks_and_returns_them) {
    int fd = make_file(samples, SAMPLE_BYTES, 3);
    for (int i = 0; i <= STAGING_BLOCKS / 3; i++)
        assert_runs_on(
            "gpu:0", (gpuchunk_input){"f32", GPUCHUNK_FILE, fd, .offset = 3, .size = SAMPLE_BYTES});
    assert_true(script_calls(0, CALL_TILE) > STAGING_BLOCKS);
    for (int tile = 0; tile < script_calls(0, CALL_TILE); tile++)
        assert_int_equal(script_tile(0, tile).first.residence, IN_PINNED_MEMORY);
    assert_int_equal(script_calls(0, CALL_PIN), 0);
    close(fd);
}

TEST(device_memory_is_chunked_in_place) {
    int fd = make_file(samples, SAMPLE_BYTES, 8);
    gpuchunk_buffer *buffer = NULL;
    assert_ok(gpuchunk_buffer_from_cuda_fd(client, fd, 8 + SAMPLE_BYTES, &buffer));
    close(fd);
    assert_runs_on("gpu:0", all_of(buffer, 8));
    assert_int_equal(script_tile(0, 0).first.residence, IN_DEVICE_MEMORY);

    assert_run_fails(all_of(buffer, 6), "bad_region", "offset 6 in device memory is not aligned");
    assert_ok(gpuchunk_options_set_device(options, "cpu"));
    assert_run_fails(all_of(buffer, 8), "bad_parameter", "cannot run on another device");
    assert_ok(gpuchunk_options_set_device(options, "auto"));
    gpuchunk_buffer_free(buffer);
}

static void *count_imports_then_open_gate(void *count) {
    usleep(100000);
    *(int *)count = script_calls(0, CALL_IMPORT);
    script_open_gate(0, CALL_UNIMPORT);
    return NULL;
}

TEST(device_memory_is_closed_before_more_is_opened) {
    int fd = make_file(samples, 4096, 0);
    gpuchunk_buffer *buffer = NULL;
    assert_ok(gpuchunk_buffer_from_cuda_fd(client, fd, 4096, &buffer));
    int imports_before = script_calls(0, CALL_IMPORT);
    script_close_gate(0, CALL_UNIMPORT);
    gpuchunk_buffer_free(buffer);
    int imports_meanwhile = 0;
    pthread_t keeper;
    assert_int_equal(
        pthread_create(&keeper, NULL, count_imports_then_open_gate, &imports_meanwhile), 0);
    assert_ok(gpuchunk_buffer_from_cuda_fd(client, fd, 4096, &buffer));
    pthread_join(keeper, NULL);
    assert_int_equal(imports_meanwhile, imports_before);
    gpuchunk_buffer_free(buffer);
    close(fd);
}

TEST(a_handle_that_does_not_open_is_refused) {
    static const uint8_t handle[CUDA_IPC_HANDLE_BYTES] = {1};
    gpuchunk_buffer *buffer = NULL;
    assert_fails(gpuchunk_buffer_from_cuda_ipc(client, handle, 4096, &buffer), "bad_region",
                 "no such handle");
}

TEST(after_a_device_failure_the_library_sends_the_job_again) {
    script_fail(0, CALL_TILE, 1, ERROR_DEVICE_FAILED);
    assert_runs_on("cpu", floats(samples, SAMPLE_COUNT));

    gpuchunk_device *devices = NULL;
    assert_ok(gpuchunk_devices_get(client, &devices));
    assert_false(devices->valid);
    assert_string_equal(devices->reason, "scripted failure");
    gpuchunk_devices_free(devices);
}

TEST(stopping_gives_everything_back) {
    gpuchunk_result_free(expected);
    gpuchunk_options_free(options);
    gpuchunk_client_close(client);
    free(samples);
    assert_int_equal(kill(getpid(), SIGTERM), 0);
    pthread_join(daemon_thread, NULL);
    script_end();
}

int main(void) {
    /* A process runs one daemon, so the order matters. */
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(a_shared_buffer_is_pinned_once, restart_count),
        cmocka_unit_test_setup(a_buffer_that_cannot_be_pinned_still_serves, restart_count),
        cmocka_unit_test_setup(a_file_goes_through_staging_blocks_and_returns_them, restart_count),
        cmocka_unit_test_setup(device_memory_is_chunked_in_place, restart_count),
        cmocka_unit_test(device_memory_is_closed_before_more_is_opened),
        cmocka_unit_test(a_handle_that_does_not_open_is_refused),
        cmocka_unit_test_setup(after_a_device_failure_the_library_sends_the_job_again,
                               restart_count),
        cmocka_unit_test(stopping_gives_everything_back),
    };
    int failures = cmocka_run_group_tests(tests, start_daemon, NULL);
    return rmdir(folder) == 0 ? failures : EXIT_FAILURE;
}
