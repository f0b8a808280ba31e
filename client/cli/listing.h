/* Prints a job's chunks as they arrive. Only the job's success completes the output. */
#pragma once

#include <gpuchunk.h>

#include "client/cli/record.h"
#include "protocol/method.h"

enum {
    ENTRY_ROOM = 80
};

/* An entry of a per-item column, spelled. */
struct total {
    const char *name;
    char text[ENTRY_ROOM];
};

struct listing {
    enum format format;
    bool summary;
    const struct method *method;

    uint64_t count, length, last_end;
    struct total totals[COLUMN_LIMIT + 1];
    bool has_heading;
    bool has_shown; /* some of it has left the buffer */
    size_t used;
    char text[256 << 10];
};

void listing_begin(struct listing *listing, enum format format, bool summary,
                   const struct method *method);
/* These two fail, with errno set, if the output cannot be written. */
bool listing_add(struct listing *listing, const gpuchunk_result *result);
bool listing_flush(struct listing *listing);
/* Leaves either no output or output that is plainly incomplete. */
void listing_abort(struct listing *listing);
