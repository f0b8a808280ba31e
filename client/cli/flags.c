#include "client/cli/flags.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "client/cli/complain.h"
#include "client/cli/input/series.h"

static bool append(struct flags *flags, struct block block, size_t width, struct error *error) {
    uint8_t *grown = realloc(flags->memory, flags->count + block.size / width + 1);
    if (!grown)
        return FAIL_NO_MEMORY(error);
    flags->memory = grown;
    for (size_t at = 0; at < block.size; at += width) {
        uint64_t flag = 0;
        memcpy(&flag, (const char *)block.data + at, width);
        if (flag > 1)
            return FAIL(error, ERROR_BAD_INPUT, "the flag of item %" PRIu64 " is not 0 or 1",
                        flags->count);
        flags->memory[flags->count++] = (uint8_t)flag;
    }
    return true;
}

static bool read_all(struct flags *flags, struct series *series, struct error *error) {
    if (!dtype_is_integer(series->dtype))
        return FAIL(error, ERROR_BAD_INPUT, "flags must be booleans or integers, not %s",
                    dtype_name(series->dtype));
    struct block block;
    while (!series->at_end)
        if (!series_read(series, &block, error) ||
            !append(flags, block, dtype_size(series->dtype), error))
            return false;
    return places_skipped(series) == 0 ||
           FAIL(error, ERROR_BAD_INPUT, "some rows have no flag: write 0 or 1 in each");
}

/* Flags that are sent count against the user's memory in the daemon, and shared ones do not. */
static void try_sharing(struct flags *flags, gpuchunk_client *client) {
    if (flags->count == 0 || gpuchunk_buffer_new(client, flags->count, &flags->shared) < 0)
        return;
    memcpy(gpuchunk_buffer_data(flags->shared), flags->memory, flags->count);
    free(flags->memory);
    flags->memory = NULL;
}

bool flags_load(struct flags *flags, const struct arguments *arguments, gpuchunk_client *client) {
    const struct reading reading = {INPUT_INTEGERS,
                                    .dtype = arguments->reading.dtype ? "u8" : NULL};
    struct error error;
    struct series *series = series_open(arguments->active, &reading, &error);
    bool ok = series && read_all(flags, series, &error);
    series_close(series);
    if (ok) {
        try_sharing(flags, client);
    } else {
        complain_of_file(arguments->active, error.message);
        flags_free(flags);
    }
    return ok;
}

void flags_attach(const struct flags *flags, gpuchunk_input *input) {
    input->active = flags->memory;
    input->active_buffer = flags->shared;
    input->active_size = flags->count;
}

void flags_free(struct flags *flags) {
    free(flags->memory);
    gpuchunk_buffer_free(flags->shared);
    *flags = (struct flags){0};
}
