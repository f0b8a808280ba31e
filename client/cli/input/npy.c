/* The header of a .npy file: a magic string, a version, a length, and a Python dictionary. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "client/cli/input/formats.h"
#include "client/signatures.h"
#include "protocol/params.h"
#include "protocol/util.h"

enum {
    VERSION_AT = sizeof NPY_MAGIC - 1,
    LENGTH_AT = VERSION_AT + 2,
    NEWEST_VERSION = 3,
    HEADER_LIMIT = SOURCE_CAPACITY,
    SHOWN_SHAPE_LIMIT = 80,
};

static const struct {
    char kind;
    const char *name;
} other_kinds[] = {
    {'b', "booleans"},  {'c', "complex numbers"}, {'O', "Python objects"},
    {'S', "strings"},   {'U', "strings"},         {'M', "dates"},
    {'m', "durations"}, {'V', "opaque bytes"},    {'f', "long doubles"},
};

static bool damaged(struct error *error) {
    return FAIL(error, ERROR_BAD_INPUT, "the .npy header is damaged");
}

static const char *skip_spaces(const char *text) {
    return text + strspn(text, " ");
}

static bool is_quote(char c) {
    return c == '\'' || c == '"';
}

/* Returns an empty string for a key that is missing. */
static const char *find_value(const char *header, const char *key) {
    const char *at = strstr(header, key);
    if (!at || !is_quote(at[strlen(key)]))
        return "";
    at = skip_spaces(at + strlen(key) + 1);
    return *at == ':' ? skip_spaces(at + 1) : "";
}

static bool parse_type(struct series *series, const char *descr, struct error *error) {
    const char *content = "records";
    if (*descr != '[') {
        if (!is_quote(descr[0]) || !descr[1] || !strchr("<>|=", descr[1]) || !descr[2])
            return damaged(error);
        int kind =
            descr[2] == 'b' && series->reading.kind == INPUT_INTEGERS ? 'u' : (uint8_t)descr[2];
        unsigned long width = strtoul(descr + 3, NULL, 10);
        char name[32];
        (void)snprintf(name, sizeof name, "%c%lu", kind, 8 * width);
        series->binary.is_swapped = descr[1] == '>' && width > 1;
        if (width <= sizeof(uint64_t) && dtype_parse(name, &series->dtype, error))
            return true;
        content = "an unknown type";
        for (size_t i = 0; i < COUNT_OF(other_kinds); i++)
            if (other_kinds[i].kind == kind)
                content = other_kinds[i].name;
    }
    return FAIL(error, ERROR_BAD_INPUT,
                "the array holds %s: save integers, or floats of up to 64 bits", content);
}

static bool parse_shape(struct series *series, const char *shape, size_t *dimensions,
                        struct error *error) {
    size_t length = strspn(shape, "(0123456789L, "); /* Python 2 wrote 5L */
    if (shape[0] != '(' || shape[length] != ')' || memchr(shape + 1, '(', length))
        return damaged(error);
    uint64_t extents[2] = {1, 1};
    *dimensions = 0;
    for (char *at = (char *)shape + 1; *(at += strspn(at, "L, ")) != ')'; ++*dimensions)
        extents[*dimensions > 0] = strtoull(at, &at, 10);
    if (*dimensions < 1 || *dimensions > COUNT_OF(extents))
        return FAIL(error, ERROR_BAD_INPUT,
                    "the array's shape is %.*s: reshape it to one dimension, or to two with a "
                    "column for each channel",
                    (int)min_u64(length + 1, SHOWN_SHAPE_LIMIT), shape);
    uint64_t most = LENGTH_LIMIT / sizeof(uint64_t);
    if (extents[1] > most || extents[0] > most / max_u64(extents[1], 1))
        return damaged(error);
    series->matrix.rows = extents[0];
    series->matrix.columns = extents[1];
    series->has_size = true;
    series->size = series->binary.size = extents[0] * extents[1] * dtype_size(series->dtype);
    return true;
}

static bool parse_order(struct series *series, const char *order, struct error *error) {
    series->matrix.is_by_column = strncmp(order, "True", strlen("True")) == 0;
    return series->matrix.is_by_column || strncmp(order, "False", strlen("False")) == 0 ||
           damaged(error);
}

static bool check_reading(const struct series *series, struct error *error) {
    const struct reading *reading = &series->reading;
    if (reading->is_edges || reading_describes_text(reading))
        return FAIL(error, ERROR_BAD_INPUT,
                    "this is a .npy file, and --edges, --time, --header, --delimiter and --decimal "
                    "are for text");
    return !reading->dtype || strcmp(reading->dtype, dtype_name(series->dtype)) == 0 ||
           FAIL(error, ERROR_BAD_INPUT, "this is a .npy file of %s, not raw %s: leave out --dtype",
                dtype_name(series->dtype), reading->dtype);
}

static bool require(struct source *source, size_t size, struct error *error) {
    return source_require(source, size, error) &&
           (source->size >= size ||
            FAIL(error, ERROR_BAD_INPUT, "the file is cut off inside its .npy header"));
}

bool npy_begin(struct series *series, struct error *error) {
    struct source *source = &series->source;
    uint32_t header_size = 0;
    if (!require(source, LENGTH_AT + sizeof header_size, error))
        return false;
    unsigned version = (uint8_t)source->bytes[VERSION_AT];
    if (version < 1 || version > NEWEST_VERSION)
        return FAIL(error, ERROR_BAD_INPUT, "version %u of the .npy format is unknown", version);
    size_t length_size = version == 1 ? sizeof(uint16_t) : sizeof(uint32_t);
    memcpy(&header_size, source->bytes + LENGTH_AT, length_size);
    if (header_size == 0 || header_size > HEADER_LIMIT)
        return damaged(error);
    source_consume(source, LENGTH_AT + length_size);
    if (!require(source, header_size, error))
        return false;

    char *header = source->bytes;
    header[header_size - 1] = '\0'; /* its newline */
    source_consume(source, header_size);
    size_t dimensions;
    if (!parse_type(series, find_value(header, "descr"), error) ||
        !parse_shape(series, find_value(header, "shape"), &dimensions, error) ||
        (dimensions > 1 && !parse_order(series, find_value(header, "fortran_order"), error)) ||
        !check_reading(series, error))
        return false;
    return dimensions > 1 || series->reading.columns ? matrix_begin(series, error)
                                                     : binary_begin(series, error);
}
