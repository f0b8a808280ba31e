/* A living daemon turns requests away: it is stopping, full, or has lost its GPU. */
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "samples.h"

static struct daemon refuser;
static gpuchunk_client *client;

static void start_refuser(struct daemon_settings settings, int32_t retries) {
    daemon_start(&refuser, settings);
    client = open_ok((gpuchunk_client_settings){refuser.local, .retries = retries});
}

static int stop_refuser(void **state) {
    (void)state;
    gpuchunk_client_close(client);
    daemon_stop(&refuser, SIGKILL);
    return 0;
}

/* Returns once the daemon has the job. */
static gpuchunk_job *start_written_stream(gpuchunk_client *owner) {
    gpuchunk_job *job = start(owner, stream, NULL);
    assert_ok(gpuchunk_job_write(job, samples, SMALL * sizeof(float)));
    assert_int_equal(gpuchunk_job_wait(job, GPUCHUNK_READY, -1), GPUCHUNK_SENT | GPUCHUNK_READY);
    return job;
}

static void a_draining_daemon_finishes_old_jobs_and_its_heir_gets_the_new(void **state) {
    (void)state;
    start_refuser((struct daemon_settings){0}, 30);
    gpuchunk_job *old = start_written_stream(client);
    kill(refuser.pid, SIGTERM);
    daemon_wait_for_log(&refuser, "draining");
    /* Its loops learn of it a little later. */
    gpuchunk_job *refused = start(client, floats(samples, SMALL), NULL);
    while (gpuchunk_job_wait(refused, GPUCHUNK_DONE, 200) & GPUCHUNK_DONE) {
        finish_with(refused, small_cuts);
        refused = start(client, floats(samples, SMALL), NULL);
    }
    gpuchunk_status *status;
    assert_ok(gpuchunk_status_get(client, &status));
    assert_string_equal(status->health, "draining");
    gpuchunk_status_free(status);
    gpuchunk_job *later = start(client, floats(samples, LARGE), NULL);
    finish_with(old, small_cuts);
    while (waitpid(refuser.pid, NULL, WNOHANG) == 0)
        gpuchunk_job_wait(later, GPUCHUNK_DONE, 1);
    daemon_revive(&refuser);
    finish_with(refused, small_cuts);
    finish_with(later, large_cuts);
}

static void *finish_soon(void *job) {
    usleep(50000);
    gpuchunk_job_close(job);
    gpuchunk_job_wait(job, GPUCHUNK_DONE, -1);
    return NULL;
}

static void only_the_blocking_call_waits_for_room(void **state) {
    (void)state;
    start_refuser((struct daemon_settings){.flags = {"--user-jobs", "1"}}, 30);
    gpuchunk_job *hog = start_written_stream(client);
    finish_failing(start(client, floats(samples, SMALL), NULL), "busy");
    pthread_t thread;
    pthread_create(&thread, NULL, finish_soon, hog);
    gpuchunk_result *result = run_ok(client, options, floats(samples, LARGE));
    assert_same_ends(result, large_cuts);
    gpuchunk_result_free(result);
    pthread_join(thread, NULL);
    finish_with(hog, small_cuts);
}

static void a_connection_past_the_limit_is_refused_by_name(void **state) {
    (void)state;
    start_refuser((struct daemon_settings){.flags = {"--max-connections", "1"}}, 0);
    gpuchunk_client_settings settings = {refuser.local, .retries = 2};
    assert_fails(gpuchunk_client_open_with(&settings, &(gpuchunk_client *){NULL}), "busy",
                 "max-connections");
    gpuchunk_client_close(client);
    client = open_ok((gpuchunk_client_settings){.address = refuser.local});
    assert_serves(client);
}

static void frames_keep_to_the_daemons_limit(void **state) {
    (void)state;
    start_refuser((struct daemon_settings){.flags = {"--max-frame", "1M"}}, GPUCHUNK_NO_RETRIES);
    finish_with(start(client, floats(samples, LARGE), NULL), large_cuts);

    const uint64_t most = (1 << 20) / sizeof(uint64_t);
    uint64_t *sizes = test_calloc(most + 1, sizeof *sizes);
    sizes[0] = LARGE * sizeof(float);
    gpuchunk_input batch = {"f32", .data = samples, .items = most + 1, .sizes = sizes};
    assert_fails(gpuchunk_run(client, options, &batch, &(gpuchunk_result *){NULL}), "too_large",
                 "1048576 (max-frame)");
    batch.items = most;
    finish_with(start(client, batch, NULL), large_cuts);
    test_free(sizes);
}

static void a_caller_may_stay_away_from_a_half_sent_frame(void **state) {
    (void)state;
    start_refuser((struct daemon_settings){.flags = {"--frame-timeout", "1s"}}, 0);
    /* One frame, and more than the socket holds. */
    gpuchunk_input input = floats(samples, 1000000);
    gpuchunk_result *expected = run_ok(fixture.local, options, input);
    freeze(refuser.pid);
    gpuchunk_job *job = start(client, input, NULL);
    kill(refuser.pid, SIGCONT);
    gpuchunk_client *witness = open_ok((gpuchunk_client_settings){.address = refuser.local});
    for (uint64_t failed = 0; failed == 0; usleep(20000)) {
        gpuchunk_status *status;
        assert_ok(gpuchunk_status_get(witness, &status));
        failed = status->jobs_failed;
        gpuchunk_status_free(status);
    }
    gpuchunk_client_close(witness);
    finish_with(job, expected);
    gpuchunk_result_free(expected);
}

static void a_job_leaves_a_gpu_that_fails(void **state) {
    (void)state;
    start_refuser((struct daemon_settings){.program = "gpuchunkd-scripted"}, 0);
    gpuchunk_options *any = window_on("auto");
    gpuchunk_result *result = run_ok(client, any, floats(samples, LARGE));
    assert_same_ends(result, large_cuts);
    assert_string_equal(result->device, "cpu");
    gpuchunk_status *status;
    assert_ok(gpuchunk_status_get(client, &status));
    assert_int_equal(status->jobs_failed, 1);
    gpuchunk_status_free(status);
    gpuchunk_result_free(result);
    gpuchunk_options_free(any);
}

static void a_job_that_needs_the_gpu_says_that_it_failed(void **state) {
    (void)state;
    start_refuser((struct daemon_settings){.program = "gpuchunkd-scripted"}, 2);
    gpuchunk_options *on_gpu = window_on("0");
    gpuchunk_input input = floats(samples, SMALL);
    assert_fails(gpuchunk_run(client, on_gpu, &input, &(gpuchunk_result *){NULL}), "device_failed",
                 "scripted failure");
    assert_true(gpuchunk_last_error()->retryable);
    gpuchunk_options_free(on_gpu);
}

int main(void) {
#define TEST(test) cmocka_unit_test_teardown(test, stop_refuser)
    const struct CMUnitTest tests[] = {
        TEST(a_draining_daemon_finishes_old_jobs_and_its_heir_gets_the_new),
        TEST(only_the_blocking_call_waits_for_room),
        TEST(a_connection_past_the_limit_is_refused_by_name),
        TEST(frames_keep_to_the_daemons_limit),
        TEST(a_caller_may_stay_away_from_a_half_sent_frame),
        TEST(a_job_leaves_a_gpu_that_fails),
        TEST(a_job_that_needs_the_gpu_says_that_it_failed),
    };
    return cmocka_run_group_tests(tests, set_up_samples, tear_down_samples);
}
