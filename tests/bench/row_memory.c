/* The daemon's memory while it chunks a very long stream. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/bench/bench.h"

#define PIECE_BYTES (16 * MIB)
#define STREAM_BYTES ((uint64_t)100e9)

static double resident_mib(pid_t pid, const char *field) {
    char line[256];
    (void)snprintf(line, sizeof line, "/proc/%d/status", pid);
    FILE *status = fopen(line, "r");
    while (status && fgets(line, sizeof line, status) && strncmp(line, field, strlen(field)) != 0) {
    }
    if (!status || fclose(status) != 0)
        die("cannot read the daemon's status");
    return strtod(line + strlen(field), NULL) / 1024;
}

static uint64_t take_count(gpuchunk_job *job, int (*take)(gpuchunk_job *, gpuchunk_result **)) {
    gpuchunk_result *result = NULL;
    must(take(job, &result));
    uint64_t count = result->count;
    gpuchunk_result_free(result);
    return count;
}

void row_of_memory(void) {
    if (!is_wanted("M1"))
        return;
    struct service service;
    service_start(&service, NULL);
    float *piece = malloc(PIECE_BYTES);
    window_subject.generate(piece, PIECE_BYTES);
    /* With quiet ends, every repeat of the piece has the same cuts. */
    for (uint64_t i = 0; i < 64; i++)
        piece[i] = piece[PIECE_BYTES / sizeof(float) - 1 - i] = 100;
    gpuchunk_input input = {.data = piece, .size = PIECE_BYTES};
    struct task task = task_for(&window_subject, service.client, "auto", input, piece);
    /* A job from a buffer that is then gone makes the daemon allocate its pools. */
    task.input = (gpuchunk_input){.source = GPUCHUNK_BUFFER, .size = MIB};
    must(gpuchunk_buffer_new(service.client, MIB, &task.input.buffer));
    task_run(&task);
    gpuchunk_buffer_free(task.input.buffer);
    double with_pools = resident_mib(service.pid, "VmRSS:");
    input.dtype = task.input.dtype;
    task.input = input;
    task_run(&task);

    gpuchunk_job *job = NULL;
    input = (gpuchunk_input){.dtype = input.dtype, .source = GPUCHUNK_STREAM};
    must(gpuchunk_job_start(service.client, task.options, &input, NULL, &job));
    uint64_t pieces = divide_up(STREAM_BYTES, PIECE_BYTES);
    uint64_t count = 0;
    for (uint64_t i = 0; i < pieces; i++) {
        must(gpuchunk_job_write(job, piece, PIECE_BYTES));
        if (gpuchunk_job_wait(job, GPUCHUNK_READY, 0) & GPUCHUNK_READY)
            count += take_count(job, gpuchunk_job_take);
    }
    if (count + take_count(job, gpuchunk_job_finish) != pieces * (task.result->count - 1) + 1)
        die("the stream has the wrong number of chunks");
    show("M1", "peak memory beyond the pools, streaming 100 GB",
         resident_mib(service.pid, "VmHWM:") - with_pools, "MiB", AT_MOST, 64);
    gpuchunk_job_free(job);
    task_finish(&task);
    free(piece);
    service_stop(&service);
}
