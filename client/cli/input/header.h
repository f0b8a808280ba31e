/* Decides which of a table's first lines is its header, and where the data begins. */
#pragma once

#include "client/cli/input/layout.h"
#include "client/cli/input/survey.h"

/* The first lines, once their delimiter is known. */
struct head {
    const struct reading *reading;
    struct splitter *splitter;
    struct scan start;
    struct survey survey;
    struct layout *layout;
    size_t filled; /* the columns up to the last in which the data has anything */
};

static inline bool is_data(const struct head *head) {
    return !head->splitter->is_comment && head->splitter->count == head->survey.width;
}

/* Needs the contents of the columns, and any header that the user gave. */
bool header_find(struct head *head, struct error *error);
/* pandas names columns 0, 1, 2 and so on, after any index, which has no name. */
bool header_could_be_numbered(const struct splitter *splitter);
