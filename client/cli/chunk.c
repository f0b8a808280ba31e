/* gpuchunk METHOD: keeps jobs in flight, and prints their results in the order of the files. */
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "client/cli/commands.h"
#include "client/cli/complain.h"
#include "client/cli/connect.h"
#include "client/cli/input/fields.h"
#include "client/cli/progress.h"
#include "client/cli/task.h"

/* A failure that the next file would meet too stops the run. */
static void fail_file(struct run *run, const char *path, const struct error *error) {
    if (error->code == ERROR_BAD_PARAMETER || error->code == ERROR_UNKNOWN_METHOD) {
        run_stop(run, complain(EXIT_USAGE, "%s", error->message));
        return;
    }
    run->status = complain_of_file(path, error->message);
    run->is_stopped = error->code != ERROR_IO && error->code != ERROR_BAD_INPUT &&
                      error->code != ERROR_DEADLINE && error->code != ERROR_BUSY;
}

static void print_batch(struct run *run, const struct task *task, const gpuchunk_result *result) {
    struct portion portion = {.result = result};
    for (; portion.row < task->batch.count && !run->is_stopped; portion.row++) {
        const char *path = task->batch.paths[portion.row];
        const gpuchunk_error *failure = gpuchunk_result_item_error(result, portion.row);
        struct error error = task->error;
        if (failure)
            error_set(&error, error_from_name(failure->code), "%s", failure->message);
        if (error.code || !delivery_add(&run->delivery, path, &portion, &error))
            fail_file(run, path, &error);
        portion.first += result ? result->counts[portion.row] : 0;
    }
}

/* The daemon knows nothing of channels or rows. */
static void add_context(const struct series *series, struct error *error) {
    struct error cause = *error;
    if (error->code == ERROR_BAD_INPUT && places_skipped(series) > 0)
        error_set(&cause, error->code, "%s. Empty cells are not counted as items", error->message);
    *error = cause;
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
        add_context(series, &task->error);
    if (task_may_try_again(run, task))
        return;
    task->has_results = true;
    task->covered += result ? result->length : 0;
    if (!series) {
        print_batch(run, task, result);
    } else if (!result ||
               !delivery_add(&run->delivery, series->path,
                             &(struct portion){.result = result, .series = series}, &task->error)) {
        listing_abort(&run->delivery.listing);
        fail_file(run, series->path, &task->error);
    }
    if (ferror(stdout))
        run_stop(run, complain_of_output());
    bool has_succeeded = result && result->last && !task->error.code;
    if (has_succeeded && series && series_has_next_channel(series))
        task_begin_next_channel(run, task);
    else if (!result || result->last || task->error.code)
        task_end(run);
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
        run_stop(run, complain_of_library());
    } else if (poll(watched, COUNT_OF(watched), 0) == 0) {
        listing_flush(&run->delivery.listing, hungry != NULL);
        if (ferror(stdout))
            run_stop(run, complain_of_output());
        else
            (void)poll(watched, COUNT_OF(watched), progress_patience());
    }
    if (hungry && watched[0].revents)
        feed_more(&hungry->feed, hungry->job, &hungry->error);
    if (watched[1].revents)
        (void)gpuchunk_client_next(run->client, 0, &(gpuchunk_job *){NULL});
}

/* The one task, if any, that has input left to send. */
static struct task *find_open_task(struct run *run) {
    for (uint64_t number = run->ended; number < run->begun; number++) {
        struct task *task = task_at(run, number);
        if (task->feed.series && task->feed.is_open && !task->error.code)
            return task;
    }
    return NULL;
}

static bool has_jobs_in_flight(struct run *run) {
    for (uint64_t number = run->ended; number < run->begun; number++) {
        const struct task *task = task_at(run, number);
        if (!task->error.code && (task->feed.is_open || !is_in_state(task, GPUCHUNK_DONE)))
            return true;
    }
    return false;
}

static void step(struct run *run) {
    if (run->begun == run->ended) {
        task_begin(run);
        return;
    }
    struct task *first = task_at(run, run->ended);
    struct task *open = find_open_task(run);
    /* It may be this run's other jobs that keep the daemon busy. */
    bool is_put_off = task_may_try_again(run, first);
    if (is_put_off && !has_jobs_in_flight(run))
        task_try_again(run, first);
    else if (!is_put_off &&
             (first->error.code ||
              is_in_state(first, first->feed.series ? GPUCHUNK_READY : GPUCHUNK_DONE)))
        print_first_task(run);
    else if (open)
        await(run, is_in_state(open, GPUCHUNK_SENT) ? open : NULL);
    else if (!is_put_off && task_may_begin(run))
        task_begin(run);
    else
        await(run, NULL);
}

static void show_progress(const struct run *run, const struct task *first) {
    const struct series *series = first->feed.series;
    char note[sizeof "column 18446744073709551615 of 18446744073709551615"] = "";
    if (series && isatty(series->source.fd))
        return;
    if (!run->walk.is_only || !series) {
        (void)sprintf(note, "file %" PRIu64, run->tally.files + 1);
        progress_show(run->tally.bytes + first->covered, run->tally.total, note);
        return;
    }
    if (series->channel_count > 1)
        (void)sprintf(note, "column %zu of %zu", series->channel + 1, series->channel_count);
    /* Only reading tells how far into text a job is. */
    uint64_t width = dtype_size(series->dtype);
    if (series->has_size)
        progress_show(first->covered * width, series->size, note);
    else if (series->channel > 0)
        progress_show(first->covered * width, series->channels[series->channel].count * width,
                      note);
    else
        progress_show(series->source.position, series->source.file_size, note);
}

static int run_jobs(struct run *run) {
    const struct arguments *arguments = run->arguments;
    if (arguments->active && !flags_load(&run->flags, arguments, run->client))
        return EXIT_FAILURE;
    bool takes_many = arguments_take_bytes(arguments) && arguments->format != FORMAT_NPY;
    walk_begin(&run->walk, arguments->files, takes_many, &run->delivery.outputs);
    if (!run->walk.is_only && progress_patience() >= 0)
        run->tally.total = walk_total_size(arguments->files);
    while (!run->is_stopped && (run->walk.path || run->ended < run->begun)) {
        step(run);
        if (run->ended < run->begun && progress_is_due())
            show_progress(run, task_at(run, run->ended));
    }
    while (run->ended < run->begun)
        task_end(run);
    walk_done(&run->walk);
    flags_free(&run->flags);
    if (!run->shared)
        free(run->batch_memory);
    gpuchunk_buffer_free(run->shared);
    return run->status == EXIT_SUCCESS && run->walk.has_failed ? EXIT_FAILURE : run->status;
}

int command_chunk(const struct arguments *arguments) {
    if (!arguments->files[0])
        return complain(EXIT_USAGE, "%s needs a file, or - for standard input",
                        arguments->method->name);
    static struct run run; /* too large for the stack */
    run.arguments = arguments;
    int status = delivery_begin(&run.delivery, arguments);
    if (status == 0)
        status = connect_to_daemon(arguments, &run.client);
    if (status == 0)
        status = run_jobs(&run);
    status = delivery_end(&run.delivery, status, run.is_stopped);
    gpuchunk_client_close(run.client);
    return status;
}
