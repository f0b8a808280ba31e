#include <stdlib.h>

#include "client/cli/input/formats.h"
#include "client/signatures.h"

static bool begin_raw(struct series *series, struct error *error) {
    return dtype_parse(series->reading.dtype, &series->dtype, error) && binary_begin(series, error);
}

static bool begin(struct series *series, struct error *error) {
    const struct reading *reading = &series->reading;
    if (reading->kind == INPUT_BYTES) {
        series->dtype = DTYPE_U8;
        return binary_begin(series, error);
    }
    if (!foreign_check(&series->source, reading, error))
        return false;
    if (source_starts_with(&series->source, NPY_MAGIC))
        return npy_begin(series, error);
    if (reading->dtype)
        return begin_raw(series, error);
    if (source_starts_with(&series->source, BYTE_ORDER_MARK))
        source_consume(&series->source, strlen(BYTE_ORDER_MARK));
    return reading->is_edges ? edges_begin(series, error) : table_begin(series, error);
}

struct series *series_open(const char *path, const struct reading *reading, struct error *error) {
    struct series *series = calloc(1, sizeof *series + strlen(path) + 1);
    if (!series) {
        (void)FAIL_NO_MEMORY(error);
        return NULL;
    }
    memcpy(series->path, path, strlen(path) + 1);
    series->reading = *reading;
    if (source_open(&series->source, path, error) && begin(series, error))
        return series;
    series_close(series);
    return NULL;
}

static void channel_done(struct channel *channel) {
    free(channel->label);
    channel->label = NULL;
    tape_done(&channel->samples);
    tape_done(&channel->gaps);
}

void series_close(struct series *series) {
    if (!series)
        return;
    for (size_t i = 0; i < series->channel_count; i++)
        channel_done(&series->channels[i]);
    free(series->channels);
    table_free(series->table);
    edges_done(series);
    places_rewind(&series->places);
    tape_done(&series->places.times);
    tape_reader_done(&series->replay);
    spool_done(&series->spool);
    array_free(&series->decoded);
    source_close(&series->source);
    free(series);
}

bool series_read(struct series *series, struct block *block, struct error *error) {
    return (!series->needs_source || source_fill(&series->source, error)) &&
           series->decode(series, block, error) && spool_check(&series->spool, error);
}

static bool replay(struct series *series, struct block *block, struct error *error) {
    series->decoded.size = 0;
    if (!array_reserve(&series->decoded, SOURCE_CAPACITY))
        return FAIL_NO_MEMORY(error);
    block->data = series->decoded.data;
    block->size = tape_read(&series->spool, &series->channels[series->channel].samples,
                            &series->replay, series->decoded.data, SOURCE_CAPACITY, true);
    series->at_end = block->size < SOURCE_CAPACITY;
    return true;
}

bool series_next_channel(struct series *series, struct error *error) {
    channel_done(&series->channels[series->channel++]);
    tape_reader_done(&series->replay);
    places_rewind(&series->places);
    series->at_end = series->needs_source = false;
    if (matrix_has_ranges(series))
        return matrix_seek_channel(series, error);
    series->decode = replay;
    return true;
}
