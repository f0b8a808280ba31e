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
/* Whether the command line names this row, or no row. It picks methods in the same way. */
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

/* ---- Methods, jobs and their answers ---- */

struct ceilings {
    bool has_gpu;
    double device_read, link;   /* bytes a second */
    double unix_copy, tcp_copy; /* bytes a second */
    double round_trip;          /* seconds */
};

struct task;

/* A method, with the input that its rows take unless they say otherwise. */
struct subject {
    const char *method;
    enum dtype dtype;
    void (*generate)(void *input, uint64_t bytes);
    /* Checks one item of the task's result, whose chunks begin at number `first`. */
    bool (*is_right)(const struct task *task, const void *input, uint64_t length, uint64_t item,
                     uint64_t first);
    uint64_t batch_items, batch_item_bytes;
    /* Those that are not the same for every method. */
    void (*own_rows)(struct service *service, const struct ceilings *ceilings);
};

extern const struct subject window_subject;
extern const struct subject fastcdc_subject, xet_subject;
extern const struct subject shift_subject;
extern const struct subject budget_subject;
/* `budget` has no default. This one makes a cut every few thousand of its subject's weights. */
#define USUAL_BUDGET 50000

struct task {
    const struct subject *subject;
    gpuchunk_client *client;
    const char *device;
    struct recipe recipe;
    gpuchunk_cuts cuts;
    gpuchunk_input input;
    const void *samples; /* the same input where the benchmark can read it, for the check */
    gpuchunk_buffer *output;
    gpuchunk_options *options;
    gpuchunk_result *result;
};

/* With the default parameters. */
struct task task_for(const struct subject *subject, gpuchunk_client *client, const char *device,
                     gpuchunk_input input, const void *samples);
/* The same, on a new shared buffer of the subject's input. The caller frees `input.buffer`. */
struct task task_on_buffer(const struct subject *subject, gpuchunk_client *client,
                           const char *device, uint64_t bytes);
/* Runs it once, replacing its result. */
void task_run(void *context);
/* Checks the result against the plain rule, and frees it. */
void task_finish(struct task *task);
/* All of that: the median seconds of `runs`. */
double task_time(struct task task, size_t runs);

/* Bytes a second for the task's recipe, on a daemon with that many CPU threads and no GPU. */
double task_rate_on_cpu(struct task model, const char *threads);

/* Runs `python3 tests/bench/COMMAND`, and returns the number that it prints. */
double peer_figure(const char *command);

/* Well-mixed bits that depend on the index alone, so that threads can share the generating. */
static inline uint64_t bits_at(uint64_t index) {
    uint64_t bits = (index + 1) * 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

/* ---- Large input in device memory ---- */

#define LARGE (4 * GIB)

struct resident {
    struct task task; /* its `samples` are on the device */
    void *host;       /* the same bytes */
};

/* Holds the subject's input. */
struct resident resident_new(const struct subject *subject, gpuchunk_client *client);
/* Call after changing `host`. */
void resident_refresh(const struct resident *resident);
void resident_free(struct resident *resident);
/* Shows a task's rate in GB/s, and returns it. */
double show_resident(const char *row, const char *what, struct task task, double target);

/* ---- The rows ---- */

void measure_sockets(struct ceilings *ceilings);
/* For every method. */
void rows_from_the_host(const struct subject *subject, struct service *service,
                        const struct ceilings *ceilings);
void row_of_two_cores(const struct subject *subject);
/* With `window`, for the daemon itself. */
void rows_inline(struct service *service, const struct ceilings *ceilings);
void rows_of_small_jobs(struct service *service, const struct ceilings *ceilings);
void row_of_cold_start(void);
void row_of_memory(void);
