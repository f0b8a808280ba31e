#include "client/cli/series.h"

#include <stdlib.h>
#include <string.h>

#include "client/cli/cli.h"

/* Reads no further than it must, since live input may have only begun. */
static bool read_magic(struct source *source, struct error *error) {
    while (!source->at_end && source->size < strlen(NPY_MAGIC) &&
           memcmp(source->bytes, NPY_MAGIC, source->size) == 0)
        if (!source_fill(source, error))
            return false;
    return true;
}

static bool begin(struct series *series, enum input_kind kind, const char *dtype,
                  struct error *error) {
    if (kind == INPUT_BYTES) {
        series->dtype = DTYPE_U8;
        return binary_begin(series, error);
    }
    if (!read_magic(&series->source, error))
        return false;
    if (!source_starts_with(&series->source, NPY_MAGIC)) {
        series->dtype = kind == INPUT_INTEGERS ? DTYPE_I64 : DTYPE_F64;
        return dtype ? dtype_parse(dtype, &series->dtype, error) && binary_begin(series, error)
                     : text_begin(series, error);
    }
    series->takes_booleans = kind == INPUT_INTEGERS;
    if (!npy_begin(series, error))
        return false;
    return !dtype || strcmp(dtype, dtype_name(series->dtype)) == 0 ||
           FAIL(error, ERROR_BAD_INPUT, "this is a .npy file of %s, not raw %s: leave out --dtype",
                dtype_name(series->dtype), dtype);
}

struct series *series_open(const char *path, enum input_kind kind, const char *dtype) {
    struct series *series = calloc(1, sizeof *series + strlen(path) + 1);
    if (!series) {
        complain(EXIT_FAILURE, "out of memory");
        return NULL;
    }
    memcpy(series->path, path, strlen(path) + 1);
    struct error error;
    if (source_open(&series->source, path, &error) && begin(series, kind, dtype, &error))
        return series;
    complain_of_file(path, error.message);
    series_close(series);
    return NULL;
}

void series_close(struct series *series) {
    if (series)
        source_close(&series->source);
    free(series);
}
