/* What the user says of how to read a file. What is not said is zero. */
#pragma once

#include <string.h>

#include "protocol/method.h"

struct source;

struct reading {
    enum input_kind kind;
    const char *dtype;
    const char *columns, *time;
    char delimiter, decimal_mark;
    bool knows_header;
    uint64_t header_line; /* of the names, or 0 if there is no header */
    uint64_t header_end;  /* the last line of a header that has more, such as units */
    bool is_edges, is_undirected;
    bool is_plotted; /* then rows and times are looked up more than once */
    /* If there is one, it is called while opening a file reads all of it. */
    void (*on_read)(const struct source *source);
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

/* What `count` of the input's elements are called, or of its rows if some have no reading. */
static inline const char *unit_name(const struct reading *reading, bool has_gaps, uint64_t count) {
    static const char *const units[][2] = {[INPUT_NUMBERS] = {"samples", "sample"},
                                           [INPUT_INTEGERS] = {"items", "item"},
                                           [INPUT_BYTES] = {"bytes", "byte"}};
    if (reading->is_edges)
        return count == 1 ? "vertex" : "vertices";
    if (has_gaps)
        return count == 1 ? "row" : "rows";
    return units[reading->kind][count == 1];
}
