/* Tries delimiters on a table's first lines. */
#pragma once

#include "client/cli/input/fields.h"

enum {
    HEAD_ROWS = 1000,
    ENOUGH_ROWS = 32, /* of live input */
};

/* Of the rows that have a number, those of the most common width. */
struct survey {
    char delimiter;
    size_t width, rows;
    struct scan first;
};

struct survey survey_with(struct splitter *splitter, struct scan start, char delimiter);
/* `given` is the user's delimiter, if there is one. */
struct survey survey_best(struct splitter *splitter, struct scan start, char given);
bool survey_begins_with_zero(const struct survey *survey);
/* Whether live input need not be waited for any longer. */
bool survey_is_enough(const struct survey *survey);

/* Splits a row. One with a stray quote, as a title may have, becomes a single field. */
bool survey_next(struct splitter *splitter, struct scan *scan);
