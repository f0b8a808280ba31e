/* The chunks on stdout as a .npy file: a structured array, with the columns of CSV as its fields.
 */
#pragma once

#include "client/cli/arguments.h"
#include "client/cli/portion.h"

/* It must start out zeroed. */
struct structured {
    const struct arguments *arguments;
    /* The header has the count, so unless it can be written again, the records wait on the tape. */
    bool can_seek;
    struct spool spool;
    struct tape tape;
    uint64_t count, last_end;
    size_t used;
    char records[256 << 10];
};

/* `can_seek` if stdout is an empty regular file. A failure to write shows in ferror(stdout). */
void structured_begin(struct structured *array, const struct arguments *arguments, bool can_seek);
bool structured_add(struct structured *array, const struct portion *portion, struct error *error);
bool structured_finish(struct structured *array, struct error *error);
void structured_done(struct structured *array);
