/* Prints each file's or channel's chunks as they arrive. Only its job's success completes its
 * output. */
#pragma once

#include "client/cli/arguments.h"
#include "client/cli/dedup.h"
#include "client/cli/portion.h"
#include "client/cli/quote.h"
#include "client/cli/row.h"

struct listing {
    const struct arguments *arguments;
    struct columns columns;
    bool has_rows, has_item_columns;
    uint64_t files; /* that have left something in the output */
    struct dedup dedup;

    struct {
        bool is_open;
        bool has_shown; /* some of its text has left the buffer */
        uint64_t count, length, last_end;
        bool counts_rows; /* some have no reading, so the length is not that of the samples */
    } file;
    const char *name_key;   /* "file" or "channel", or NULL if there can be only one result */
    char name[QUOTED_ROOM]; /* empty without a key */
    char item_entries[COLUMN_LIMIT][ENTRY_ROOM]; /* by column */
    size_t used;
    char text[256 << 10];
};

/* The listing must start out zeroed. A failure to write shows in ferror(stdout). */
void listing_begin(struct listing *listing, const struct arguments *arguments);
/* A portion of a result that is `last` ends the file. */
bool listing_add(struct listing *listing, const char *path, const struct portion *portion,
                 struct error *error);
/* Shows the files that have ended, and if `is_live` what there is of the current one. */
void listing_flush(struct listing *listing, bool is_live);
/* Leaves of the current file either nothing, or output that is plainly incomplete. */
void listing_abort(struct listing *listing);
/* `is_cut_short` if some files were not tried. */
void listing_end(struct listing *listing, bool is_cut_short, bool has_failed);
