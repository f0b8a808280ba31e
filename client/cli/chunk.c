/* gpuchunk METHOD: keeps jobs in flight, and prints their results in the order of the files. */
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>

#include "client/cli/batch.h"
#include "client/cli/cli.h"
#include "client/cli/feed.h"
#include "client/cli/input/fields.h"
#include "client/cli/listing.h"

enum {
    DEPTH = 8,
};

/* A job's results pile up until those before it are printed, so this much input may wait. */
#define BACKLOG_LIMIT (256 * MIB)

/* One job: a batch of small files, or else one file of any kind. */
struct task {
    struct batch batch;
    struct feed feed;
    uint64_t size;
    gpuchunk_job *job;
    struct error error;
};

struct run {
    const struct arguments *arguments;
    gpuchunk_client *client;
    gpuchunk_buffer *shared; /* holds `batch_memory`, if the daemon is local */
    char *batch_memory;
    struct flags flags;
    struct walk walk;
    struct task tasks[DEPTH];
    uint64_t begun, ended;
    int status;
    bool is_stopped;
    struct listing listing;
};

static struct task *task_at(struct run *run, uint64_t number) {
    return &run->tasks[number % DEPTH];
}

static void stop(struct run *run, int status) {
    run->status = status;
    run->is_stopped = true;
}

/* A failure that the next file would meet too stops the run. */
static void fail_file(struct run *run, const char *path, const struct error *error) {
    if (error->code == ERROR_BAD_PARAMETER || error->code == ERROR_UNKNOWN_METHOD) {
        stop(run, complain(EXIT_USAGE, "%s", error->message));
        return;
    }
    run->status = complain_of_file(path, error->message);
    run->is_stopped =
        error->code != ERROR_IO && error->code != ERROR_BAD_INPUT && error->code != ERROR_DEADLINE;
}

/* Memory that the daemon refuses to share can still be sent. */
static bool allocate_batches(struct run *run) {
    if (gpuchunk_buffer_new(run->client, DEPTH * BATCH_CAPACITY, &run->shared) == 0)
        run->batch_memory = gpuchunk_buffer_data(run->shared);
    else
        run->batch_memory = malloc(DEPTH * BATCH_CAPACITY);
    return run->batch_memory;
}

static void begin_batch(struct run *run, struct task *task) {
    if (!run->batch_memory && !allocate_batches(run)) {
        stop(run, complain(EXIT_FAILURE, "out of memory"));
        return;
    }
    struct batch *batch = &task->batch;
    uint64_t offset = (uint64_t)(task - run->tasks) * BATCH_CAPACITY;
    batch->bytes = run->batch_memory + offset;
    batch_fill(batch, &run->walk);
    if (batch->count == 0)
        return;
    run->begun++;
    task->size = batch->size;
    gpuchunk_input input = {.source = run->shared ? GPUCHUNK_BUFFER : GPUCHUNK_MEMORY,
                            .data = run->shared ? NULL : run->batch_memory,
                            .buffer = run->shared,
                            .offset = offset,
                            .items = batch->count,
                            .sizes = batch->sizes};
    succeeds(gpuchunk_job_start(run->client, run->arguments->options, &input, NULL, &task->job),
             &task->error);
}

static void begin_file(struct run *run, struct task *task) {
    const struct arguments *arguments = run->arguments;
    task->size = run->walk.size;
    struct error error;
    task->feed.series = series_open(run->walk.path, &arguments->reading, &error);
    task->feed.flags = &run->flags;
    if (task->feed.series) {
        run->begun++;
        feed_start(&task->feed, run->client, arguments->options, &task->job, &task->error);
    } else {
        run->status = complain_of_file(run->walk.path, error.message);
    }
    walk_step(&run->walk);
}

static void begin_task(struct run *run) {
    if (run->walk.size <= SMALL_FILE_LIMIT && !run->walk.is_only)
        begin_batch(run, task_at(run, run->begun));
    else
        begin_file(run, task_at(run, run->begun));
}

static void end_task(struct run *run) {
    struct task *task = task_at(run, run->ended++);
    gpuchunk_job_free(task->job);
    series_close(task->feed.series);
    batch_clear(&task->batch);
    task->job = NULL;
    task->feed = (struct feed){0};
    task->error.code = ERROR_NONE;
}

static bool may_begin(struct run *run) {
    uint64_t backlog = min_u64(run->walk.size, BACKLOG_LIMIT + 1);
    for (uint64_t number = run->ended + 1; number < run->begun; number++)
        backlog += task_at(run, number)->size;
    return run->walk.path && run->begun - run->ended < DEPTH && backlog <= BACKLOG_LIMIT;
}

static void print_batch(struct run *run, const struct task *task, const gpuchunk_result *result) {
    struct portion portion = {.result = result};
    for (; portion.row < task->batch.count && !run->is_stopped; portion.row++) {
        const char *path = task->batch.paths[portion.row];
        const gpuchunk_error *failure = gpuchunk_result_item_error(result, portion.row);
        struct error error = task->error;
        if (failure)
            error_set(&error, error_from_name(failure->code), "%s", failure->message);
        if (error.code || !listing_add(&run->listing, path, &portion, &error))
            fail_file(run, path, &error);
        portion.first += result ? result->counts[portion.row] : 0;
    }
}

static void begin_next_channel(struct run *run, struct task *task) {
    gpuchunk_job_free(task->job);
    task->job = NULL;
    if (series_next_channel(task->feed.series, &task->error))
        feed_start(&task->feed, run->client, run->arguments->options, &task->job, &task->error);
}

/* The daemon's messages do not say which channel they are about. */
static void name_channel(const struct series *series, struct error *error) {
    struct error cause = *error;
    if (series->channel_count > 1)
        error_set(error, cause.code, "column '%s': %s",
                  excerpt_of(field_of(series_label(series))).text, cause.message);
}

static void print_first_task(struct run *run) {
    struct task *task = task_at(run, run->ended);
    struct series *series = task->feed.series;
    gpuchunk_result *result = NULL;
    if (!task->error.code && !succeeds(gpuchunk_job_take(task->job, &result), &task->error) &&
        series)
        name_channel(series, &task->error);
    if (!series) {
        print_batch(run, task, result);
    } else if (!result ||
               !listing_add(&run->listing, series->path,
                            &(struct portion){.result = result, .series = series}, &task->error)) {
        listing_abort(&run->listing);
        fail_file(run, series->path, &task->error);
    }
    if (ferror(stdout))
        stop(run, complain_of_output());
    bool has_succeeded = result && result->last && !task->error.code;
    if (has_succeeded && series && series_has_next_channel(series))
        begin_next_channel(run, task);
    else if (!result || result->last || task->error.code)
        end_task(run);
    gpuchunk_result_free(result);
}

static bool is_in_state(const struct task *task, int state) {
    return gpuchunk_job_wait(task->job, state, 0) & state;
}

/* Sleeps until the daemon has news, or `hungry`, if there is one, can be fed. */
static void await(struct run *run, struct task *hungry) {
    if (hungry && !hungry->feed.series->needs_source) {
        feed_more(&hungry->feed, hungry->job, &hungry->error);
        return;
    }
    struct pollfd watched[] = {
        {hungry ? hungry->feed.series->source.fd : -1, POLLIN, 0},
        {gpuchunk_client_fd(run->client), POLLIN, 0},
    };
    if (watched[1].fd < 0) {
        stop(run, complain_of_library());
    } else if (poll(watched, COUNT_OF(watched), 0) == 0) {
        listing_flush(&run->listing, hungry != NULL);
        if (ferror(stdout))
            stop(run, complain_of_output());
        else
            (void)poll(watched, COUNT_OF(watched), -1);
    }
    if (hungry && watched[0].revents)
        feed_more(&hungry->feed, hungry->job, &hungry->error);
    if (watched[1].revents)
        (void)gpuchunk_client_next(run->client, 0, &(gpuchunk_job *){NULL});
}

static void step(struct run *run) {
    if (run->begun == run->ended) {
        begin_task(run);
        return;
    }
    const struct task *first = task_at(run, run->ended);
    struct task *last = task_at(run, run->begun - 1);
    if (first->error.code ||
        is_in_state(first, first->feed.series ? GPUCHUNK_READY : GPUCHUNK_DONE))
        print_first_task(run);
    else if (last->feed.is_open && !last->error.code)
        await(run, is_in_state(last, GPUCHUNK_SENT) ? last : NULL);
    else if (may_begin(run))
        begin_task(run);
    else
        await(run, NULL);
}

int command_chunk(const struct arguments *arguments) {
    if (!arguments->files[0])
        return complain(EXIT_USAGE, "%s needs a file, or - for standard input",
                        arguments->method->name);
    static struct run run; /* too large for the stack */
    run.arguments = arguments;
    if (gpuchunk_client_open(arguments->address, &run.client) < 0)
        return complain_of_library();
    if (arguments->active && !flags_load(&run.flags, arguments, run.client)) {
        gpuchunk_client_close(run.client);
        return EXIT_FAILURE;
    }
    listing_begin(&run.listing, arguments);
    walk_begin(&run.walk, arguments->files, arguments->method->input == INPUT_BYTES);
    while (!run.is_stopped && (run.walk.path || run.ended < run.begun))
        step(&run);
    int status = run.status == EXIT_SUCCESS && run.walk.has_failed ? EXIT_FAILURE : run.status;
    listing_end(&run.listing, run.is_stopped, status != EXIT_SUCCESS);

    while (run.ended < run.begun)
        end_task(&run);
    walk_done(&run.walk);
    flags_free(&run.flags);
    if (!run.shared)
        free(run.batch_memory);
    gpuchunk_buffer_free(run.shared);
    gpuchunk_client_close(run.client);
    return status;
}
