/* Text of any bytes, spelled so that it cannot break out of its place in the output. */
#pragma once

#include <limits.h>

#include "client/cli/format.h"

/* Text is cut off at PATH_MAX bytes, which no file that can be opened has. */
enum {
    QUOTED_ROOM = PATH_MAX * sizeof "\\u0000"
};

/* Returns `quoted`. */
char *quote(char quoted[QUOTED_ROOM], enum format format, const char *text);
/* For text from within a file. In CSV, an apostrophe keeps a spreadsheet from running it. */
char *quote_cell(char quoted[QUOTED_ROOM], enum format format, const char *text);
