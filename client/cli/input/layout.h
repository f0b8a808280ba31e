/* Works out from a table's first lines what separates its cells, which line is its header and which
 * columns hold numbers. What could be read in two ways is refused, with the option that settles it.
 */
#pragma once

#include "client/cli/input/columns.h"

struct layout {
    size_t width;      /* the cells of a row */
    uint8_t *contents; /* for each column; the caller frees it, even on failure */
    bool has_header;
    bool has_row_names; /* R's, in a first column for which the header has no cell */
    bool is_indexed;    /* the first column is numbers, dates or times, so words stand out in it */
    struct scan header, data; /* where they begin */
};

/* Sets the splitter's delimiter, and consumes nothing. */
bool layout_find(struct layout *layout, struct source *source, const struct reading *reading,
                 struct splitter *splitter, struct error *error);
