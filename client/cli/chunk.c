/* gpuchunk METHOD: feeds a series to the daemon while it prints the chunks. */
#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>

#include "client/cli/cli.h"
#include "client/cli/listing.h"
#include "client/cli/series.h"

enum {
    GO_ON = -1, /* in place of an exit status */
};

struct run {
    struct series *series;
    gpuchunk_client *client;
    gpuchunk_job *job;
    bool is_feeding;
    struct listing listing;
};

static int complain_of_input(const struct run *run, const struct error *error) {
    return complain(EXIT_FAILURE, "%s: %s", run->series->name, error->message);
}

static int complain_of_output(void) {
    return complain(EXIT_FAILURE, "cannot write the output: %s", strerror(errno));
}

static int start(struct run *run, const gpuchunk_options *options) {
    struct series *series = run->series;
    gpuchunk_input input = {.dtype = dtype_name(series->dtype), .size = series->size};
    struct block block = {0};
    struct error error;
    if (series->is_in_place && gpuchunk_client_is_local(run->client)) {
        input.source = GPUCHUNK_FILE;
        input.fd = series->source.fd;
        input.offset = series->source.position;
    } else if (!series->decode(series, &block, &error)) {
        return complain_of_input(run, &error);
    } else if (series->source.at_end) {
        input.data = block.data;
        input.size = block.size;
    } else {
        input.source = GPUCHUNK_STREAM;
        run->is_feeding = true;
    }
    if (gpuchunk_job_start(run->client, options, &input, NULL, &run->job) < 0 ||
        (run->is_feeding && gpuchunk_job_write(run->job, block.data, block.size) < 0))
        return complain_of_library(series->name);
    return GO_ON;
}

static int feed(struct run *run) {
    struct series *series = run->series;
    struct block block;
    struct error error;
    if (!source_fill(&series->source, &error) || !series->decode(series, &block, &error))
        return complain_of_input(run, &error);
    run->is_feeding = !series->source.at_end;
    if (gpuchunk_job_send(run->job, block.data, block.size) < 0 ||
        (!run->is_feeding && gpuchunk_job_close(run->job) < 0))
        return complain_of_library(series->name);
    return GO_ON;
}

static int await_input_or_cuts(struct run *run) {
    struct pollfd watched[] = {
        {run->series->source.fd, POLLIN, 0},
        {gpuchunk_client_fd(run->client), POLLIN, 0},
    };
    if (watched[1].fd < 0)
        return complain_of_library(NULL);
    if (poll(watched, 1, 0) == 0 && !listing_flush(&run->listing))
        return complain_of_output();
    (void)poll(watched, 2, -1);
    if (watched[1].revents)
        (void)gpuchunk_client_next(run->client, 0, &(gpuchunk_job *){NULL});
    return watched[0].revents ? feed(run) : GO_ON;
}

static int print_cuts(struct run *run) {
    gpuchunk_result *result;
    if (gpuchunk_job_take(run->job, &result) < 0)
        return complain_of_library(run->series->name);
    int status = result->last ? EXIT_SUCCESS : GO_ON;
    if (!listing_add(&run->listing, result))
        status = complain_of_output();
    gpuchunk_result_free(result);
    return status;
}

static int step(struct run *run) {
    if (run->is_feeding &&
        !(gpuchunk_job_wait(run->job, GPUCHUNK_SENT | GPUCHUNK_READY, -1) & GPUCHUNK_READY))
        return await_input_or_cuts(run);
    return print_cuts(run);
}

int command_chunk(const struct arguments *arguments) {
    if (!arguments->file)
        return complain(EXIT_USAGE, "%s needs a file, or - for standard input",
                        arguments->method->name);
    static struct run run; /* too large for the stack */
    run.series = series_open(arguments->file, arguments->method->input, arguments->dtype);
    if (!run.series)
        return EXIT_FAILURE;
    listing_begin(&run.listing, arguments->format, arguments->summary, arguments->method);
    int status = gpuchunk_client_open(arguments->address, &run.client) < 0
                     ? complain_of_library(NULL)
                     : start(&run, arguments->options);
    while (status == GO_ON)
        status = step(&run);
    if (status != EXIT_SUCCESS)
        listing_abort(&run.listing);
    gpuchunk_job_free(run.job);
    gpuchunk_client_close(run.client);
    series_close(run.series);
    return status;
}
