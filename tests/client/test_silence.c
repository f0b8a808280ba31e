/* A frozen daemon times out, and a healthy one never does. */
#include <errno.h>
#include <signal.h>
#include <unistd.h>

#include "samples.h"

/* A slow machine can make a healthy daemon miss the first, so no test depends on its meeting it. */
enum {
    SHORT_TIMEOUT_MS = 200,
    LONG_TIMEOUT_MS = 3000,
};

static gpuchunk_client *open_impatiently(const char *address, const char *key_file,
                                         int32_t retries) {
    return open_persistently(
        (gpuchunk_client_settings){address, key_file, SHORT_TIMEOUT_MS, retries, {0}});
}

static void assert_serves_again(gpuchunk_client *client) {
    for (;;) {
        start(client, floats(samples, SMALL), NULL);
        gpuchunk_job *job = poll_until_done(client);
        gpuchunk_result *result = NULL;
        int status = gpuchunk_job_finish(job, &result);
        gpuchunk_job_free(job);
        if (status == -ETIME)
            continue;
        assert_ok(status);
        assert_same_ends(result, small_cuts);
        gpuchunk_result_free(result);
        return;
    }
}

static int thaw(void **state) {
    (void)state;
    return kill(fixture.daemon.pid, SIGCONT) || kill(fixture.keyed_daemon.pid, SIGCONT);
}

static void opening_gives_up(void **state) {
    (void)state;
    freeze(fixture.daemon.pid);
    freeze(fixture.keyed_daemon.pid);
    const gpuchunk_client_settings each[] = {
        {fixture.daemon.local, .timeout_ms = 100},
        {fixture.daemon.tcp, .timeout_ms = 100},
        {fixture.keyed_daemon.tcp, fixture.key_file, .timeout_ms = 100},
    };
    for (size_t i = 0; i < COUNT(each); i++)
        assert_fails(gpuchunk_client_open_with(&each[i], &(gpuchunk_client *){NULL}), "timed_out",
                     each[i].address);
}

static void a_call_gives_up_however_many_retries_it_has(void **state) {
    (void)state;
    gpuchunk_client *client = open_impatiently(fixture.daemon.local, NULL, INT32_MAX);
    freeze(fixture.daemon.pid);
    gpuchunk_input input = floats(samples, LARGE);
    assert_fails(gpuchunk_run(client, options, &input, &(gpuchunk_result *){NULL}), "timed_out",
                 "silent for 200 ms");
    assert_true(gpuchunk_last_error()->retryable);
    thaw(state);
    assert_serves_again(client);
    gpuchunk_client_close(client);
}

static void the_descriptor_wakes_a_caller_to_give_up(void **state) {
    gpuchunk_client *client =
        open_impatiently(fixture.keyed_daemon.tcp, fixture.key_file, GPUCHUNK_NO_RETRIES);
    freeze(fixture.keyed_daemon.pid);
    start(client, floats(samples, 100), NULL);
    finish_failing(poll_until_done(client), "timed_out");
    thaw(state);
    assert_serves_again(client);
    gpuchunk_client_close(client);
}

static void a_thread_that_slept_with_nothing_owed_gives_up(void **state) {
    (void)state;
    gpuchunk_client *client = open_impatiently(fixture.daemon.local, NULL, GPUCHUNK_NO_RETRIES);
    pthread_t sleeper = sleep_until_news(client);
    freeze(fixture.daemon.pid);
    gpuchunk_job *job = start(client, floats(samples, 100), NULL);
    assert_ptr_equal(news_of(sleeper), job);
    finish_failing(job, "timed_out");
    gpuchunk_client_close(client);
}

static void a_call_gives_up_while_another_thread_sleeps(void **state) {
    (void)state;
    gpuchunk_client *client = open_impatiently(fixture.daemon.local, NULL, GPUCHUNK_NO_RETRIES);
    pthread_t sleeper = sleep_until_news(client);
    freeze(fixture.daemon.pid);
    assert_fails(gpuchunk_status_get(client, &(gpuchunk_status *){NULL}), "timed_out", "");
    gpuchunk_job *job = start(client, stream, NULL);
    assert_ok(gpuchunk_job_cancel(job));
    assert_ptr_equal(news_of(sleeper), job);
    gpuchunk_job_free(job);
    gpuchunk_client_close(client);
}

static void a_trickle_of_writes_is_no_sign_of_life(void **state) {
    (void)state;
    gpuchunk_client *client = open_impatiently(fixture.daemon.tcp, NULL, 0);
    freeze(fixture.daemon.pid);
    gpuchunk_job *job = start(client, stream, NULL);
    int status = 0;
    for (; status == 0; usleep(10000))
        status = gpuchunk_job_write(job, samples, 4);
    assert_fails(status, "timed_out", "");
    gpuchunk_job_free(job);
    gpuchunk_client_close(client);
}

static void an_output_buffer_is_left_to_a_daemon_that_may_wake(void **state) {
    gpuchunk_client *client =
        open_ok((gpuchunk_client_settings){fixture.daemon.local, .timeout_ms = LONG_TIMEOUT_MS});
    gpuchunk_input input = in_buffer(client, SMALL);
    gpuchunk_input output = in_buffer(client, LARGE);
    freeze(fixture.daemon.pid);
    assert_ok(gpuchunk_options_set_output(options, output.buffer));
    gpuchunk_job *job = start(client, input, NULL);
    assert_ok(gpuchunk_options_set_output(options, NULL));
    finish_failing(job, "timed_out");
    thaw(state);
    assert_fails(gpuchunk_run(client, options, &output, &(gpuchunk_result *){NULL}), "bad_region",
                 "may still write");
    finish_with(start(client, input, NULL), small_cuts);
    gpuchunk_buffer_free(input.buffer);
    gpuchunk_buffer_free(output.buffer);
    gpuchunk_client_close(client);
}

static void neither_an_idle_stream_nor_an_absent_caller_times_out(void **state) {
    (void)state;
    gpuchunk_client *clients[4];
    for (size_t i = 0; i < COUNT(clients); i++)
        clients[i] = open_ok(
            (gpuchunk_client_settings){i % 2 ? fixture.keyed_daemon.tcp : fixture.daemon.local,
                                       fixture.key_file,
                                       LONG_TIMEOUT_MS,
                                       GPUCHUNK_NO_RETRIES,
                                       {0}});
    gpuchunk_job *watched = start(clients[0], stream, NULL);
    gpuchunk_job *half_sent = start(clients[1], floats(samples, LARGE), NULL);
    gpuchunk_job *left_alone = start(clients[2], stream, NULL);
    assert_int_equal(gpuchunk_job_wait(watched, GPUCHUNK_DONE, LONG_TIMEOUT_MS * 5 / 4),
                     GPUCHUNK_SENT);

    finish_with(half_sent, large_cuts);
    assert_ok(gpuchunk_job_write(left_alone, samples, SMALL * sizeof(float)));
    finish_with(left_alone, small_cuts);
    assert_serves(clients[3]);
    gpuchunk_job_free(watched);
    for (size_t i = 0; i < COUNT(clients); i++)
        gpuchunk_client_close(clients[i]);
}

int main(void) {
#define TEST(test) cmocka_unit_test_teardown(test, thaw)
    const struct CMUnitTest tests[] = {
        TEST(opening_gives_up),
        TEST(a_call_gives_up_however_many_retries_it_has),
        TEST(the_descriptor_wakes_a_caller_to_give_up),
        TEST(a_thread_that_slept_with_nothing_owed_gives_up),
        TEST(a_call_gives_up_while_another_thread_sleeps),
        TEST(a_trickle_of_writes_is_no_sign_of_life),
        TEST(an_output_buffer_is_left_to_a_daemon_that_may_wake),
        TEST(neither_an_idle_stream_nor_an_absent_caller_times_out),
    };
    return cmocka_run_group_tests(tests, set_up_samples, tear_down_samples);
}
