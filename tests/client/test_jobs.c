/* Pipelines, threads, streams, and the ways in which a job ends. */
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#include "harness.h"

enum {
    SMALL = 50000,
    LARGE = 3000000, /* more than a socket holds */
};

static const gpuchunk_input stream = {.dtype = "f32", .source = GPUCHUNK_STREAM};
static gpuchunk_options *options;
static float *samples;
static gpuchunk_result *small_cuts, *large_cuts;

static int set_up_samples(void **state) {
    set_up_small_tiles(state);
    options = window_on("cpu");
    samples = make_samples(LARGE, 1);
    small_cuts = run_ok(fixture.local, options, floats(samples, SMALL));
    large_cuts = run_ok(fixture.local, options, floats(samples, LARGE));
    return 0;
}

static int tear_down_samples(void **state) {
    gpuchunk_result_free(small_cuts);
    gpuchunk_result_free(large_cuts);
    free(samples);
    gpuchunk_options_free(options);
    return tear_down(state);
}

static gpuchunk_job *start(gpuchunk_client *client, gpuchunk_input input, void *context) {
    gpuchunk_job *job;
    assert_ok(gpuchunk_job_start(client, options, &input, context, &job));
    return job;
}

static void finish_with(gpuchunk_job *job, const gpuchunk_result *expected) {
    gpuchunk_result *result;
    assert_ok(gpuchunk_job_finish(job, &result));
    assert_same_ends(result, expected);
    gpuchunk_result_free(result);
    gpuchunk_job_free(job);
}

static void finish_failing(gpuchunk_job *job, const char *code) {
    assert_fails(gpuchunk_job_finish(job, &(gpuchunk_result *){NULL}), code, "");
    gpuchunk_job_free(job);
}

static void assert_still_serves(void) {
    finish_with(start(fixture.local, floats(samples, SMALL), NULL), small_cuts);
}

/* A stopped daemon reads nothing, so what the library has not sent stays unsent. */
static void pause_daemon(void) {
    kill(fixture.daemon.pid, SIGSTOP);
    waitpid(fixture.daemon.pid, NULL, WUNTRACED);
}

static bool is_readable(gpuchunk_client *client, int timeout_ms) {
    return poll(&(struct pollfd){gpuchunk_client_fd(client), POLLIN, 0}, 1, timeout_ms) == 1;
}

static void the_descriptor_alone_drives_a_pipeline(void **state) {
    (void)state;
    int running = 40;
    for (int i = 0; i < running; i++) {
        gpuchunk_result *expected = i % 20 == 3 ? large_cuts : small_cuts;
        start(fixture.local, floats(samples, expected->length), expected);
    }
    while (running > 0) {
        gpuchunk_job *job;
        assert_true(is_readable(fixture.local, -1));
        if (gpuchunk_client_next(fixture.local, 0, &job) == 1 &&
            (gpuchunk_job_wait(job, GPUCHUNK_READY, 0) & GPUCHUNK_DONE)) {
            finish_with(job, gpuchunk_job_context(job));
            running--;
        }
    }
    assert_false(is_readable(fixture.local, 0));
}

static void the_descriptor_shows_news_that_another_call_read(void **state) {
    (void)state;
    gpuchunk_job *job = start(fixture.local, floats(samples, SMALL), NULL);
    gpuchunk_job *found;
    assert_true(gpuchunk_job_wait(job, GPUCHUNK_DONE, -1) & GPUCHUNK_DONE);
    assert_true(is_readable(fixture.local, 0));
    assert_int_equal(gpuchunk_client_next(fixture.local, 0, &found), 1);
    assert_ptr_equal(found, job);
    assert_int_equal(gpuchunk_client_next(fixture.local, 1, &found), 0);
    finish_with(job, small_cuts);
}

static void a_stream_gives_cuts_before_it_is_closed(void **state) {
    (void)state;
    gpuchunk_job *job = start(fixture.local, stream, NULL);
    assert_ok(gpuchunk_job_write(job, samples, SMALL * sizeof(float)));
    for (uint64_t seen = 0; small_cuts->ends[seen] < SMALL - 100;) {
        gpuchunk_result *result;
        assert_ok(gpuchunk_job_take(job, &result));
        assert_false(result->last);
        for (uint64_t i = 0; i < result->count; i++)
            assert_int_equal(result->ends[i], small_cuts->ends[seen++]);
        gpuchunk_result_free(result);
    }
    assert_ok(gpuchunk_job_close(job));
    assert_fails(gpuchunk_job_write(job, samples, 4), "bad_parameter", "not an open stream");
    gpuchunk_job_free(job);
}

static void sending_never_blocks(void **state) {
    (void)state;
    pause_daemon();
    gpuchunk_job *job = start(fixture.local, stream, NULL);
    assert_ok(gpuchunk_job_send(job, samples, LARGE * sizeof(float)));
    assert_int_equal(gpuchunk_job_wait(job, GPUCHUNK_SENT, 1), 0);
    assert_fails(gpuchunk_job_send(job, samples, 4), "bad_parameter", "not yet sent");
    kill(fixture.daemon.pid, SIGCONT);
    finish_with(job, large_cuts);
}

static void cancelling_ends_a_job_at_any_stage(void **state) {
    (void)state;
    pause_daemon();
    gpuchunk_job *jobs[] = {
        start(fixture.local, stream, NULL),
        start(fixture.local, floats(samples, LARGE), NULL), /* half sent */
        start(fixture.local, floats(samples, SMALL), NULL), /* not begun */
    };
    for (size_t i = 0; i < COUNT(jobs); i++)
        assert_ok(gpuchunk_job_cancel(jobs[i]));
    kill(fixture.daemon.pid, SIGCONT);
    for (size_t i = 0; i < COUNT(jobs); i++)
        finish_failing(jobs[i], "cancelled");
    assert_still_serves();
}

static void freeing_a_job_lets_go_of_its_input(void **state) {
    (void)state;
    float *own = make_samples(LARGE, 2);
    pause_daemon();
    gpuchunk_job_free(start(fixture.local, floats(own, LARGE), NULL));
    free(own);
    kill(fixture.daemon.pid, SIGCONT);
    assert_still_serves();
}

static void a_deadline_ends_an_endless_stream(void **state) {
    (void)state;
    assert_ok(gpuchunk_options_set_deadline(options, 20));
    gpuchunk_job *job = start(fixture.local, stream, NULL);
    assert_ok(gpuchunk_options_set_deadline(options, 0));
    int status;
    do
        status = gpuchunk_job_write(job, samples, 1000 * sizeof(float));
    while (status == 0);
    assert_fails(status, "deadline", "");
    assert_false(gpuchunk_last_error()->retryable);
    gpuchunk_job_free(job);
    assert_still_serves();
}

static void a_job_outlives_its_buffer(void **state) {
    (void)state;
    gpuchunk_input input = {"f32", GPUCHUNK_BUFFER, .size = LARGE * sizeof(float)};
    assert_ok(gpuchunk_buffer_new(fixture.local, input.size, &input.buffer));
    memcpy(gpuchunk_buffer_data(input.buffer), samples, input.size);
    gpuchunk_job *job = start(fixture.local, input, NULL);
    gpuchunk_buffer_free(input.buffer);
    finish_with(job, large_cuts);
}

/* Returns NULL if every answer was right. cmocka's assertions work only on the main thread. */
static void *call_repeatedly(void *cuts) {
    const gpuchunk_result *expected = cuts;
    gpuchunk_input input = floats(samples, expected->length);
    bool right = true;
    for (int i = 0; right && i < (expected == large_cuts ? 2 : 50); i++) {
        gpuchunk_result *result = NULL;
        right = gpuchunk_run(fixture.local, options, &input, &result) == 0 &&
                result->count == expected->count &&
                memcmp(result->ends, expected->ends, result->count * sizeof(uint64_t)) == 0;
        gpuchunk_result_free(result);
    }
    return right ? NULL : cuts;
}

static void threads_share_a_client(void **state) {
    (void)state;
    pthread_t threads[6];
    for (size_t i = 0; i < COUNT(threads); i++)
        pthread_create(&threads[i], NULL, call_repeatedly, i % 3 ? small_cuts : large_cuts);
    for (size_t i = 0; i < COUNT(threads); i++) {
        void *wrong;
        pthread_join(threads[i], &wrong);
        assert_null(wrong);
    }
}

static void *wait_until_done(void *job) {
    gpuchunk_job_wait(job, GPUCHUNK_DONE, -1);
    return NULL;
}

static void a_waiting_thread_sends_for_the_others(void **state) {
    (void)state;
    gpuchunk_job *job = start(fixture.local, stream, NULL);
    pthread_t waiter;
    pthread_create(&waiter, NULL, wait_until_done, job);
    assert_still_serves();
    assert_ok(gpuchunk_job_send(job, samples, LARGE * sizeof(float)));
    assert_ok(gpuchunk_job_close(job));
    pthread_join(waiter, NULL);
    finish_with(job, large_cuts);
}

static void the_plain_call_cuts_at_spikes(void **state) {
    gpuchunk_options *plain = window_on(*state);
    static float level[100000];
    const uint64_t ends[] = {2, 101, 16384, 16485, 99000, COUNT(level)};
    for (size_t i = 0; i < COUNT(ends) - 1; i++)
        level[ends[i] - 1] = 100;
    gpuchunk_result *result = run_ok(fixture.local, plain, floats(level, COUNT(level)));
    assert_same_ends(result, &(gpuchunk_result){COUNT(ends), COUNT(level), .ends = ends});
    gpuchunk_result_free(result);
    gpuchunk_options_free(plain);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_EACH_DEVICE(the_plain_call_cuts_at_spikes),
        cmocka_unit_test(the_descriptor_alone_drives_a_pipeline),
        cmocka_unit_test(the_descriptor_shows_news_that_another_call_read),
        cmocka_unit_test(a_stream_gives_cuts_before_it_is_closed),
        cmocka_unit_test(sending_never_blocks),
        cmocka_unit_test(cancelling_ends_a_job_at_any_stage),
        cmocka_unit_test(freeing_a_job_lets_go_of_its_input),
        cmocka_unit_test(a_deadline_ends_an_endless_stream),
        cmocka_unit_test(a_job_outlives_its_buffer),
        cmocka_unit_test(threads_share_a_client),
        cmocka_unit_test(a_waiting_thread_sends_for_the_others),
    };
    return cmocka_run_group_tests(tests, set_up_samples, tear_down_samples);
}
