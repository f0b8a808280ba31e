/* A user's file as one or more channels, each a series of little-endian samples. The file is read
 * once: the first channel passes through as it is read, and the others wait on tapes. */
#pragma once

#include "client/array.h"
#include "client/cli/input/places.h"
#include "client/cli/input/reading.h"
#include "client/cli/input/source.h"

/* Valid until the next read. */
struct block {
    const void *data;
    size_t size;
};

struct channel {
    uint64_t column; /* from 0 */
    char *label;
    struct tape samples;
    /* For a table: its readings so far, the row after the last, and where rows were skipped. */
    uint64_t count, next_row;
    struct tape gaps;
};

struct series {
    struct reading reading;
    enum dtype dtype;
    struct channel *channels; /* none in a file that has no columns */
    size_t channel_count, channel;

    /* These are of the current channel. */
    bool has_size;
    uint64_t size;     /* of all the samples, in bytes */
    bool is_in_place;  /* they are the bytes of a regular file, from the source's position */
    bool needs_source; /* the next read waits for the source's descriptor */
    bool at_end;       /* all of them have been read */

    /* Makes a block, and sets `needs_source` and `at_end`. */
    bool (*decode)(struct series *series, struct block *block, struct error *error);
    struct array decoded;
    struct spool spool;
    struct tape_reader replay;
    struct places places;
    struct {
        bool is_swapped;
        uint64_t size, decoded; /* in bytes, of all the columns that are passed through */
    } binary;
    struct {
        uint64_t rows, columns, start;
        bool is_by_column;
    } matrix;
    struct table *table;
    struct {
        uint32_t *degrees;
        uint64_t capacity, vertices, edges, decoded;
    } graph;
    struct source source;
    char path[];
};

/* Returns NULL on failure. */
struct series *series_open(const char *path, const struct reading *reading, struct error *error);
void series_close(struct series *series);

/* The current channel's next samples, which may be none. It reads the source at most once. */
bool series_read(struct series *series, struct block *block, struct error *error);

static inline bool series_has_next_channel(const struct series *series) {
    return series->channel + 1 < series->channel_count;
}

/* The current channel must have been read to its end, unless it is in place. */
bool series_next_channel(struct series *series, struct error *error);

static inline const char *series_label(const struct series *series) {
    return series->channels ? series->channels[series->channel].label : "";
}
