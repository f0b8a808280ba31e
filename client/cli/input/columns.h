/* Turns --column and --time into the columns of a file. */
#pragma once

#include "client/cli/input/fields.h"
#include "client/cli/input/series.h"

enum {
    CHANNEL_LIMIT = 16384
};

#define NO_COLUMN UINT64_MAX

enum content {
    CONTENT_NUMBERS,
    CONTENT_UNSEEN, /* it is empty in the first rows */
    CONTENT_OTHER,
};

struct headings {
    uint64_t count;
    const struct field *names; /* NULL if there are none */
    uint64_t name_count;
    const uint8_t *contents; /* NULL if all are numbers */
    uint64_t time;           /* is set to the column of --time, or NO_COLUMN */
};

/* Gives the series its channels. */
bool columns_choose(struct series *series, struct headings *headings, struct error *error);
/* Whether the row has a name that the user asked for. */
bool columns_are_named_in(const struct reading *reading, const struct field *row, size_t count);
