/* Text with a number a line. */
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "client/cli/decimal.h"
#include "client/cli/series.h"
#include "protocol/util.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum {
    SHOWN_LIMIT = 60,
    SNIFF_LIMIT = 1024,
};

static const struct {
    const char *magic, *advice;
} other_formats[] = {
    {"\xff\xfe", "UTF-16 text: convert it to UTF-8"},
    {"\xfe\xff", "UTF-16 text: convert it to UTF-8"},
    {"\x1f\x8b\x08", "compressed with gzip: pipe it through zcat"},
    {"PK\x03\x04", "a zip archive, such as .npz or .xlsx: save the series as .npy or text"},
};

static bool refuse_line(const struct series *series, char *line, size_t length, const char *problem,
                        struct error *error) {
    size_t shown = min_u64(length, SHOWN_LIMIT);
    if (memchr(line, '\r', shown))
        problem = "holds a bare carriage return: convert the line ends with tr '\\r' '\\n'";
    for (size_t i = 0; i < shown; i++)
        if (iscntrl((uint8_t)line[i]))
            line[i] = '?';
    return FAIL(error, ERROR_BAD_INPUT, "line %" PRIu64 " %s: '%.*s%s'", series->text.line, problem,
                (int)shown, line, shown < length ? "..." : "");
}

static bool parse_line(struct series *series, char *line, size_t length, union sample **sample,
                       struct error *error) {
    while (length > 0 && isspace((uint8_t)line[length - 1]))
        length--;
    for (; length > 0 && *line == ' '; length--)
        line++;
    if (length == 0) {
        if (!series->text.first_blank_line)
            series->text.first_blank_line = series->text.line;
        return true;
    }
    if (series->text.first_blank_line)
        return FAIL(error, ERROR_BAD_INPUT,
                    "line %" PRIu64 " is blank: write nan for a missing sample",
                    series->text.first_blank_line);
    line[length] = '\0';
    char *end;
    errno = 0;
    bool is_real = series->dtype == DTYPE_F64;
    union sample value = is_real ? (union sample){.real = read_real(line, &end)}
                                 : (union sample){.integer = read_integer(line, &end)};
    if (end != line + length)
        return refuse_line(series, line, length,
                           is_real ? "is not a number" : "is not a whole number", error);
    if (errno == ERANGE && (!is_real || isinf(value.real)))
        return refuse_line(series, line, length,
                           is_real ? "is too large for f64" : "is too large for i64", error);
    *(*sample)++ = value;
    return true;
}

static bool decode(struct series *series, struct block *block, struct error *error) {
    struct source *source = &series->source;
    union sample *sample = series->text.samples;
    if (series->text.line == 1 && source_starts_with(source, BYTE_ORDER_MARK))
        source_consume(source, strlen(BYTE_ORDER_MARK));
    while (source->size > 0) {
        const char *newline = memchr(source->bytes, '\n', source->size);
        if (!newline && source->size == SOURCE_CAPACITY)
            return refuse_line(series, source->bytes, source->size, "is too long", error);
        if (!newline && !source->at_end)
            break;
        size_t length = newline ? (size_t)(newline - source->bytes) : source->size;
        if (!parse_line(series, source->bytes, length, &sample, error))
            return false;
        source_consume(source, length + (newline != NULL));
        series->text.line++;
    }
    *block = (struct block){series->text.samples,
                            (size_t)(sample - series->text.samples) * sizeof *sample};
    return true;
}

bool text_begin(struct series *series, struct error *error) {
    const struct source *source = &series->source;
    for (size_t i = 0; i < COUNT_OF(other_formats); i++)
        if (source_starts_with(source, other_formats[i].magic))
            return FAIL(error, ERROR_BAD_INPUT, "this is %s", other_formats[i].advice);
    for (size_t i = 0; i < min_u64(source->size, SNIFF_LIMIT); i++)
        if (iscntrl((uint8_t)source->bytes[i]) && !isspace((uint8_t)source->bytes[i]))
            return FAIL(error, ERROR_BAD_INPUT,
                        "this is neither text nor .npy: if it is raw numbers, name their type with "
                        "--dtype (" DTYPE_NAMES ")");
    series->decode = decode;
    series->text.line = 1;
    return true;
}
