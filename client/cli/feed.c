#include "client/cli/feed.h"

#include "client/cli/complain.h"

static bool read_block(const struct feed *feed, struct block *block, struct error *error) {
    if (!series_read(feed->series, block, error))
        return false;
    if (feed->plot)
        plot_add_samples(feed->plot, feed->series, *block);
    return true;
}

bool feed_start(struct feed *feed, gpuchunk_client *client, const gpuchunk_options *options,
                gpuchunk_job **job, struct error *error) {
    struct series *series = feed->series;
    gpuchunk_input input = {.dtype = dtype_name(series->dtype), .size = series->size};
    flags_attach(feed->flags, &input);
    struct block block = {0};
    feed->is_open = false;
    if (feed->plot && !plot_begin_channel(feed->plot, series, error))
        return false;
    series->is_in_place &= gpuchunk_client_is_local(client);
    if (series->is_in_place) {
        input.source = GPUCHUNK_FILE;
        input.fd = series->source.fd;
        input.offset = series->source.position;
    } else if (!read_block(feed, &block, error)) {
        return false;
    } else if (series->at_end) {
        input.data = block.data;
        input.size = block.size;
    } else {
        input.source = GPUCHUNK_STREAM;
        feed->is_open = true;
    }
    return succeeds(gpuchunk_job_start(client, options, &input, NULL, job), error) &&
           (!feed->is_open || succeeds(gpuchunk_job_write(*job, block.data, block.size), error));
}

bool feed_more(struct feed *feed, gpuchunk_job *job, struct error *error) {
    struct series *series = feed->series;
    struct block block;
    if (!read_block(feed, &block, error))
        return false;
    feed->is_open = !series->at_end;
    return succeeds(gpuchunk_job_send(job, block.data, block.size), error) &&
           (feed->is_open || succeeds(gpuchunk_job_close(job), error));
}
