/* Where chunks lie in their file: in its rows, of which a channel may skip some, in its times, and
 * among a graph's edges. */
#pragma once

#include "client/cli/input/tape.h"

enum {
    TIME_LIMIT = UINT8_MAX
};

struct series;

/* From this reading on, a channel's readings are in consecutive rows. */
struct gap {
    uint64_t reading, row;
};

struct place {
    uint64_t start, end;
    uint64_t edge_start, edge_end;
    char start_time[TIME_LIMIT + 1], end_time[TIME_LIMIT + 1]; /* of the first and last reading */
};

/* Cursors start out zeroed, and go only forward. */
struct row_cursor {
    struct tape_reader gaps;
    struct gap gap, next_gap;
    bool has_next_gap;
};

struct time_cursor {
    struct tape_reader times;
    uint64_t rows;
};

struct place_cursor {
    struct row_cursor rows;
    struct time_cursor times;
    struct place place;
};

struct places {
    uint64_t rows;     /* up to the last that is not empty */
    struct tape times; /* for each row, a byte of length and the text */
    struct place_cursor cursor;
};

/* Whether the current channel's chunks so far are told by their samples alone. */
bool places_are_plain(const struct series *series);
/* The rows in which the current channel has had no reading so far. */
uint64_t places_skipped(const struct series *series);
/* The place of the chunk of the samples from `start` to `end`. Chunks must be asked for in their
 * order. A failure shows in the series' spool. */
const struct place *places_find(struct series *series, uint64_t start, uint64_t end);
void places_rewind(struct places *places);

/* A cursor other than that of places_find needs the reading to be `is_plotted`. */
uint64_t places_row(struct series *series, struct row_cursor *cursor, uint64_t reading);
/* How many readings lie in consecutive rows, from the one that the cursor has just found. */
uint64_t places_run(const struct row_cursor *cursor, uint64_t reading);
/* Leaves `text` as it is if the cursor has just been asked for the same row. */
void places_time(struct series *series, struct time_cursor *cursor, uint64_t row,
                 char text[TIME_LIMIT + 1]);
