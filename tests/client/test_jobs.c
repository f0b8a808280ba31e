/* Pipelines, threads, streams, and the ways in which a job ends. */
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>

#include "samples.h"

static void the_descriptor_alone_drives_a_pipeline(void **state) {
    (void)state;
    gpuchunk_client *clients[] = {fixture.local, fixture.tls};
    for (size_t each = 0; each < COUNT(clients); each++) {
        for (int i = 0; i < 40; i++) {
            gpuchunk_result *expected = i % 20 == 3 ? large_cuts : small_cuts;
            start(clients[each], floats(samples, expected->length), expected);
        }
        for (int i = 0; i < 40; i++) {
            gpuchunk_job *job = poll_until_done(clients[each]);
            finish_with(job, gpuchunk_job_context(job));
        }
        assert_int_equal(gpuchunk_client_next(clients[each], 0, &(gpuchunk_job *){NULL}), 0);
        assert_false(is_readable(clients[each], 0));
    }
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
    freeze(fixture.daemon.pid);
    gpuchunk_job *job = start(fixture.local, stream, NULL);
    assert_ok(gpuchunk_job_send(job, samples, LARGE * sizeof(float)));
    assert_int_equal(gpuchunk_job_wait(job, GPUCHUNK_SENT, 1), 0);
    assert_fails(gpuchunk_job_send(job, samples, 4), "bad_parameter", "not yet sent");
    kill(fixture.daemon.pid, SIGCONT);
    finish_with(job, large_cuts);
}

static void cancelling_ends_a_job_at_any_stage(void **state) {
    (void)state;
    freeze(fixture.daemon.pid);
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
    assert_serves(fixture.local);
}

static void freeing_a_job_lets_go_of_its_input(void **state) {
    (void)state;
    float *own = make_samples(LARGE, 2);
    freeze(fixture.daemon.pid);
    freeze(fixture.keyed_daemon.pid);
    gpuchunk_job_free(start(fixture.local, floats(own, LARGE), NULL));
    gpuchunk_job_free(start(fixture.tls, floats(own, LARGE), NULL));
    free(own);
    kill(fixture.daemon.pid, SIGCONT);
    kill(fixture.keyed_daemon.pid, SIGCONT);
    assert_serves(fixture.local);
    assert_serves(fixture.tls);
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
    assert_serves(fixture.local);
}

static void a_job_outlives_its_buffer(void **state) {
    (void)state;
    gpuchunk_input input = in_buffer(fixture.local, LARGE);
    gpuchunk_job *job = start(fixture.local, input, NULL);
    gpuchunk_buffer_free(input.buffer);
    finish_with(job, large_cuts);
}

static void threads_share_a_client(void **state) {
    (void)state;
    struct crowd crowd;
    crowd_start(&crowd, fixture.local);
    crowd_wait(&crowd, 200);
    crowd_stop(&crowd);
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
    assert_serves(fixture.local);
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
