/* One series with its known cuts, for tests of how jobs travel. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "harness.h"

enum {
    SMALL = 50000,
    LARGE = 3000000, /* more than a socket holds */
};

extern const gpuchunk_input stream;
extern gpuchunk_options *options;
extern float *samples;
extern gpuchunk_result *small_cuts, *large_cuts;

/* The fixture gets its keyed daemon too. */
int set_up_samples(void **state);
int tear_down_samples(void **state);

/* The first samples, in a new buffer. */
gpuchunk_input in_buffer(gpuchunk_client *client, size_t count);

gpuchunk_job *start(gpuchunk_client *client, gpuchunk_input input, void *context);
/* These free the job. */
void finish_with(gpuchunk_job *job, const gpuchunk_result *expected);
void finish_failing(gpuchunk_job *job, const char *code);
void assert_serves(gpuchunk_client *client);

bool is_readable(gpuchunk_client *client, int timeout_ms);
/* Sleeps only on the client's descriptor. Returns the next job to end. */
gpuchunk_job *poll_until_done(gpuchunk_client *client);

/* Starts a thread that sleeps in gpuchunk_client_next, and joins it for the job that it found. */
pthread_t sleep_until_news(gpuchunk_client *client);
gpuchunk_job *news_of(pthread_t sleeper);

/* Threads that make blocking calls on one client, and check each answer. */
struct crowd {
    gpuchunk_client *client;
    pthread_t threads[5];
    atomic_int begun, answered;
    atomic_bool must_stop;
};

void crowd_start(struct crowd *crowd, gpuchunk_client *client);
/* Waits for this many more answers. */
void crowd_wait(struct crowd *crowd, int answers);
void crowd_stop(struct crowd *crowd);
