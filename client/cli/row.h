/* Spells chunks and their columns. Each writer returns the end of its text, and adds no newline. */
#pragma once

#include <gpuchunk.h>

#include "client/cli/format.h"
#include "client/cli/input/places.h"
#include "client/cli/input/reading.h"
#include "protocol/method.h"

enum {
    ENTRY_ROOM = 80,
    ROW_ROOM = (3 + COLUMN_LIMIT) * 2 * ENTRY_ROOM + sizeof "\\u0000" * 2 * TIME_LIMIT,
};

/* The heading of a table or of CSV, as far as the last per-chunk column. */
char *put_heading(char *at, enum format format, struct columns columns,
                  const struct reading *reading);
/* `chunk` finds the entries in the result. */
char *put_row(char *at, enum format format, const gpuchunk_result *result, uint64_t chunk,
              uint64_t start);
/* The same at its place in the file, with its times or edges. */
char *put_placed_row(char *at, enum format format, const gpuchunk_result *result, uint64_t chunk,
                     const struct place *place, const struct reading *reading);
char *put_entry(char *at, enum format format, const gpuchunk_column *column, uint64_t entry);
