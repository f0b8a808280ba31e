#include "client/cli/task.h"

#include <poll.h>
#include <stdlib.h>

#include "client/cli/complain.h"
#include "client/clock.h"

enum {
    BUSY_PAUSE_MS = 50
};

/* A job's results pile up until those before it are printed, so this much input may wait. */
#define BACKLOG_LIMIT (256 * MIB)

/* Memory that the daemon refuses to share can still be sent. */
static bool allocate_batches(struct run *run) {
    if (gpuchunk_buffer_new(run->client, DEPTH * BATCH_CAPACITY, &run->shared) == 0)
        run->batch_memory = gpuchunk_buffer_data(run->shared);
    else
        run->batch_memory = malloc(DEPTH * BATCH_CAPACITY);
    return run->batch_memory;
}

static void start_batch(struct run *run, struct task *task) {
    const struct batch *batch = &task->batch;
    gpuchunk_input input = {.source = run->shared ? GPUCHUNK_BUFFER : GPUCHUNK_MEMORY,
                            .data = run->shared ? NULL : run->batch_memory,
                            .buffer = run->shared,
                            .offset = (uint64_t)(batch->bytes - run->batch_memory),
                            .items = batch->count,
                            .sizes = batch->sizes};
    succeeds(gpuchunk_job_start(run->client, run->arguments->options, &input, NULL, &task->job),
             &task->error);
}

static void begin_batch(struct run *run, struct task *task) {
    if (!run->batch_memory && !allocate_batches(run)) {
        run_stop(run, complain(EXIT_FAILURE, "out of memory"));
        return;
    }
    struct batch *batch = &task->batch;
    batch->bytes = run->batch_memory + (uint64_t)(task - run->tasks) * BATCH_CAPACITY;
    batch_fill(batch, &run->walk);
    if (batch->count == 0)
        return;
    run->begun++;
    task->size = batch->size;
    start_batch(run, task);
}

static void begin_file(struct run *run, struct task *task) {
    const struct arguments *arguments = run->arguments;
    task->size = run->walk.size;
    struct error error;
    task->feed.series = series_open(run->walk.path, &arguments->reading, &error);
    task->feed.flags = &run->flags;
    task->feed.plot = run->delivery.plot;
    if (task->feed.series) {
        run->begun++;
        feed_start(&task->feed, run->client, arguments->options, &task->job, &task->error);
    } else {
        run->status = complain_of_file(run->walk.path, error.message);
    }
    walk_step(&run->walk);
}

void task_begin(struct run *run) {
    if (run->walk.size <= SMALL_FILE_LIMIT && !run->walk.is_only)
        begin_batch(run, task_at(run, run->begun));
    else
        begin_file(run, task_at(run, run->begun));
}

void task_end(struct run *run) {
    struct task *task = task_at(run, run->ended++);
    run->tally.files += task->feed.series ? 1 : task->batch.count;
    run->tally.bytes += task->feed.series ? task->covered : task->size;
    gpuchunk_job_free(task->job);
    series_close(task->feed.series);
    batch_clear(&task->batch);
    task->job = NULL;
    task->feed = (struct feed){0};
    task->error.code = ERROR_NONE;
    task->busy_since = task->covered = 0;
    task->has_results = false;
}

bool task_may_begin(struct run *run) {
    uint64_t backlog = min_u64(run->walk.size, BACKLOG_LIMIT + 1);
    for (uint64_t number = run->ended + 1; number < run->begun; number++)
        backlog += task_at(run, number)->size;
    return run->walk.path && !run->goes_singly && run->begun - run->ended < DEPTH &&
           backlog <= BACKLOG_LIMIT;
}

void task_begin_next_channel(struct run *run, struct task *task) {
    gpuchunk_job_free(task->job);
    task->job = NULL;
    task->covered = 0;
    if (series_next_channel(task->feed.series, &task->error))
        feed_start(&task->feed, run->client, run->arguments->options, &task->job, &task->error);
}

/* The library sends a job again only for some seconds, and a stream not at all. */
bool task_may_try_again(const struct run *run, const struct task *task) {
    const struct series *series = task->feed.series;
    bool can_reread = !series || (series->source.is_regular && series->channel == 0 &&
                                  strcmp(series->path, "-") != 0);
    uint64_t patience = run->arguments->connection.timeout_ms * MILLISECOND;
    return task->error.code == ERROR_BUSY && can_reread && !task->has_results &&
           (!task->busy_since || clock_now() - task->busy_since < patience);
}

void task_try_again(struct run *run, struct task *task) {
    if (task->busy_since)
        (void)poll(NULL, 0, BUSY_PAUSE_MS);
    else
        task->busy_since = clock_now();
    run->goes_singly = true;
    gpuchunk_job_free(task->job);
    task->job = NULL;
    task->error.code = ERROR_NONE;
    if (!task->feed.series) {
        start_batch(run, task);
        return;
    }
    struct series *fresh =
        series_open(task->feed.series->path, &run->arguments->reading, &task->error);
    if (!fresh)
        return;
    series_close(task->feed.series);
    task->feed.series = fresh;
    feed_start(&task->feed, run->client, run->arguments->options, &task->job, &task->error);
}
