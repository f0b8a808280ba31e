/* What the user says of how to read a file. What is not said is zero. */
#pragma once

#include <string.h>

#include "protocol/method.h"

struct reading {
    enum input_kind kind;
    const char *dtype;
    const char *columns, *time;
    char delimiter, decimal_mark;
    bool knows_header;
    uint64_t header_line; /* 0 if there is no header */
    bool is_edges, is_undirected;
};

static inline bool reading_takes_all(const struct reading *reading) {
    return reading->columns && strcasecmp(reading->columns, "all") == 0;
}

/* Then results are labelled, however many channels the file turns out to have. */
static inline bool reading_lists_channels(const struct reading *reading) {
    return reading_takes_all(reading) || (reading->columns && strchr(reading->columns, ','));
}

static inline bool reading_describes_text(const struct reading *reading) {
    return reading->time || reading->delimiter || reading->decimal_mark || reading->knows_header;
}
