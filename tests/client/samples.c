#include "samples.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

const gpuchunk_input stream = {.dtype = "f32", .source = GPUCHUNK_STREAM};
gpuchunk_options *options;
float *samples;
gpuchunk_result *small_cuts, *large_cuts;

int set_up_samples(void **state) {
    set_up_small_tiles(state);
    add_keyed_daemon();
    options = window_on("cpu");
    samples = make_samples(LARGE, 1);
    small_cuts = run_ok(fixture.local, options, floats(samples, SMALL));
    large_cuts = run_ok(fixture.local, options, floats(samples, LARGE));
    return 0;
}

int tear_down_samples(void **state) {
    gpuchunk_result_free(small_cuts);
    gpuchunk_result_free(large_cuts);
    free(samples);
    gpuchunk_options_free(options);
    return tear_down(state);
}

gpuchunk_input in_buffer(gpuchunk_client *client, size_t count) {
    gpuchunk_input input = {"f32", GPUCHUNK_BUFFER, .size = count * sizeof(float)};
    assert_ok(gpuchunk_buffer_new(client, input.size, &input.buffer));
    memcpy(gpuchunk_buffer_data(input.buffer), samples, input.size);
    return input;
}

gpuchunk_job *start(gpuchunk_client *client, gpuchunk_input input, void *context) {
    gpuchunk_job *job;
    assert_ok(gpuchunk_job_start(client, options, &input, context, &job));
    return job;
}

void finish_with(gpuchunk_job *job, const gpuchunk_result *expected) {
    gpuchunk_result *result;
    assert_ok(gpuchunk_job_finish(job, &result));
    assert_same_ends(result, expected);
    gpuchunk_result_free(result);
    gpuchunk_job_free(job);
}

void finish_failing(gpuchunk_job *job, const char *code) {
    assert_fails(gpuchunk_job_finish(job, &(gpuchunk_result *){NULL}), code, "");
    gpuchunk_job_free(job);
}

void assert_serves(gpuchunk_client *client) {
    finish_with(start(client, floats(samples, SMALL), NULL), small_cuts);
}

bool is_readable(gpuchunk_client *client, int timeout_ms) {
    return poll(&(struct pollfd){gpuchunk_client_fd(client), POLLIN, 0}, 1, timeout_ms) == 1;
}

gpuchunk_job *poll_until_done(gpuchunk_client *client) {
    for (;;) {
        gpuchunk_job *job;
        assert_true(is_readable(client, -1));
        if (gpuchunk_client_next(client, 0, &job) == 1 &&
            (gpuchunk_job_wait(job, GPUCHUNK_DONE, 0) & GPUCHUNK_DONE))
            return job;
    }
}

static void *wait_for_news(void *client) {
    gpuchunk_job *job = NULL;
    gpuchunk_client_next(client, -1, &job);
    return job;
}

/* If the thread is slower to fall asleep, a test proves less but still passes. */
pthread_t sleep_until_news(gpuchunk_client *client) {
    pthread_t sleeper;
    pthread_create(&sleeper, NULL, wait_for_news, client);
    usleep(20000);
    return sleeper;
}

gpuchunk_job *news_of(pthread_t sleeper) {
    void *job;
    pthread_join(sleeper, &job);
    return job;
}

/* Returns NULL if every answer was right. cmocka's assertions work only on the main thread. */
static void *call_repeatedly(void *argument) {
    struct crowd *crowd = argument;
    bool right = true;
    while (right && !crowd->must_stop) {
        const gpuchunk_result *expected = crowd->begun++ % 50 == 3 ? large_cuts : small_cuts;
        gpuchunk_input input = floats(samples, expected->length);
        gpuchunk_result *result = NULL;
        if (gpuchunk_run(crowd->client, options, &input, &result) < 0)
            print_error("%s\n", gpuchunk_last_error()->message);
        right = result && result->count == expected->count &&
                memcmp(result->ends, expected->ends, result->count * sizeof(uint64_t)) == 0;
        gpuchunk_result_free(result);
        crowd->answered++;
    }
    crowd->must_stop = true;
    return right ? NULL : crowd;
}

void crowd_start(struct crowd *crowd, gpuchunk_client *client) {
    *crowd = (struct crowd){.client = client};
    for (size_t i = 0; i < COUNT(crowd->threads); i++)
        pthread_create(&crowd->threads[i], NULL, call_repeatedly, crowd);
}

void crowd_wait(struct crowd *crowd, int answers) {
    for (int goal = crowd->answered + answers; crowd->answered < goal && !crowd->must_stop;)
        usleep(1000);
}

void crowd_stop(struct crowd *crowd) {
    crowd->must_stop = true;
    int wrong = 0;
    for (size_t i = 0; i < COUNT(crowd->threads); i++) {
        void *outcome;
        pthread_join(crowd->threads[i], &outcome);
        wrong += outcome != NULL;
    }
    assert_int_equal(wrong, 0);
}
