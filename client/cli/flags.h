/* --active FILE: the flags, read whole before the job starts. A zeroed structure has none. */
#pragma once

#include "client/cli/arguments.h"

struct flags {
    uint8_t *memory;
    gpuchunk_buffer *shared; /* in its place, where the daemon can read it */
    uint64_t count;
};

/* Complains, and holds nothing, on failure. */
bool flags_load(struct flags *flags, const struct arguments *arguments, gpuchunk_client *client);
void flags_attach(const struct flags *flags, gpuchunk_input *input);
void flags_free(struct flags *flags);
