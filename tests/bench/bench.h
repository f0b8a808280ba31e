/* What the benchmark's rows share. Any failure, a wrong answer included, ends the program. */
#pragma once

#include <gpuchunk.h>
#include <stddef.h>
#include <sys/types.h>

#include "protocol/params.h"
#include "protocol/util.h"

_Noreturn void die(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* For the library's calls. */
void must(int status);

/* ---- Timing and reporting ---- */

double seconds_now(void);
/* Sorts the times. */
double percentile(double *times, size_t count, double share);
/* The median time of `runs` calls, after one that warms up. */
double median_seconds(size_t runs, void (*act)(void *context), void *context);

enum bound {
    AT_LEAST,
    AT_MOST
};
/* `row` is empty and `target` 0 for a ceiling, a peer or a figure with no target. */
void show(const char *row, const char *what, double figure, const char *unit, enum bound bound,
          double target);
/* Whether the command line names this row, or names none. */
bool is_wanted(const char *row);

/* ---- A daemon ---- */

struct service {
    pid_t pid;
    char local[64], tcp[64];
    gpuchunk_client *client;
};

/* Starts gpuchunkd from PATH, with the options that follow up to a null, and connects. */
void service_start(struct service *service, ...) __attribute__((sentinel));
void service_stop(struct service *service);

/* ---- Jobs and their answers ---- */

enum signal_kind {
    SIGNAL_BURSTS, /* unit noise about 100, with a spike every 3,000 samples on average */
    SIGNAL_TAIL,   /* noise whose variance is just short of the threshold, so cuts come by chance */
    SIGNAL_NOISE,  /* about 0: most samples are cut */
};

void make_signal(enum signal_kind kind, enum dtype dtype, void *samples, uint64_t count);

struct task {
    gpuchunk_client *client;
    const char *device;
    struct recipe recipe;
    gpuchunk_cuts cuts;
    gpuchunk_input input;
    const void *samples; /* the same input where the benchmark can read it, for the check */
    gpuchunk_options *options;
    gpuchunk_result *result;
};

/* Float32 with the default parameters. */
struct task task_for(gpuchunk_client *client, const char *device, gpuchunk_input input,
                     const void *samples);
/* Runs it once, replacing its result. */
void task_run(void *context);
/* Checks the result against the plain rule, and frees it. */
void task_finish(struct task *task);
/* All of that: the median seconds of `runs`. */
double task_time(struct task task, size_t runs);

/* ---- The rows ---- */

struct ceilings {
    bool has_gpu;
    double device_read, link;   /* bytes a second */
    double unix_copy, tcp_copy; /* bytes a second */
    double round_trip;          /* seconds */
};

void measure_sockets(struct ceilings *ceilings);
void rows_in_device_memory(struct service *service);
void rows_from_the_host(struct service *service, const struct ceilings *ceilings);
void rows_of_small_jobs(struct service *service, const struct ceilings *ceilings);
void rows_on_the_cpu(void);
void row_of_memory(void);
