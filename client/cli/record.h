/* Prints a few named values, in any of the formats. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "client/cli/format.h"

enum cell_kind {
    CELL_TEXT,
    CELL_SPELLED, /* text that is in the format already */
    CELL_FLAG,
    CELL_COUNT,
    CELL_TALLY, /* a count that tables show even when it is 0 */
    CELL_BYTES, /* a count that tables show with a unit */
    CELL_REAL,
};

struct cell {
    const char *name;
    enum cell_kind kind;
    union {
        const char *text;
        uint64_t count;
        double real;
    };
};

struct spelled_bytes {
    char text[sizeof "1.845e+07 bytes"];
};

/* With a unit, to four digits. */
struct spelled_bytes spell_bytes(uint64_t bytes);

/* A record is a line of JSON, a row of CSV, or a block of lines that leaves out what is empty or 0.
 */
void record_print(enum format format, const struct cell *cells, size_t count, bool is_first);
/* Ends a line of JSON or CSV that has been begun. */
void record_print_rest(const char *lead, enum format format, const struct cell *cells,
                       size_t count);
