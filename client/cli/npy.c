/* The header of a .npy file: a magic string, a version, a length, and a Python dictionary. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "client/cli/series.h"
#include "protocol/params.h"
#include "protocol/util.h"

enum {
    VERSION_AT = sizeof NPY_MAGIC - 1,
    LENGTH_AT = VERSION_AT + 2,
    NEWEST_VERSION = 3,
    HEADER_LIMIT = 65535,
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
        int kind = descr[2] == 'b' && series->takes_booleans ? 'u' : (uint8_t)descr[2];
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

static bool parse_shape(struct series *series, const char *shape, struct error *error) {
    size_t length = strspn(shape, "(0123456789L, "); /* Python 2 wrote 5L */
    if (shape[0] != '(' || shape[length] != ')')
        return damaged(error);
    char *end;
    uint64_t count = strtoull(shape + 1, &end, 10);
    if (end == shape + 1 || end[strspn(end, "L, ")] != ')')
        return FAIL(error, ERROR_BAD_INPUT,
                    "the array's shape is %.*s, but it must have one dimension", (int)length + 1,
                    shape);
    if (count > LENGTH_LIMIT / sizeof(uint64_t))
        return damaged(error);
    series->has_size = true;
    series->size = count * dtype_size(series->dtype);
    return true;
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
    return parse_type(series, find_value(header, "descr"), error) &&
           parse_shape(series, find_value(header, "shape"), error) && binary_begin(series, error);
}
