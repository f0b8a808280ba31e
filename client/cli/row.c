#include "client/cli/row.h"

#include <math.h>

#include "client/cli/decimal.h"
#include "client/cli/quote.h"

enum {
    NUMBER_WIDTH = 12,
    REAL_WIDTH = 23,
    TIME_WIDTH = 25,
};

#define PUT(at, literal) ((char *)mempcpy(at, literal, sizeof(literal) - 1))

static inline char *put_aligned_number(char *at, uint64_t number) {
    size_t digits = 1;
    for (uint64_t limit = 10; digits < NUMBER_WIDTH && number >= limit; limit *= 10)
        digits++;
    memset(at, ' ', NUMBER_WIDTH);
    return put_number(at + NUMBER_WIDTH - digits, number);
}

static char *put_real_entry(char *at, enum format format, double value) {
    static const char *const absent[] = {
        [FORMAT_TABLE] = "-", [FORMAT_CSV] = "", [FORMAT_JSON] = "null"};
    if (isfinite(value))
        return put_real(at, value);
    /* JSON has no infinity, but its readers make one of this. */
    return stpcpy(at, isnan(value) ? absent[format] : value < 0 ? "-1e999" : "1e999");
}

char *put_entry(char *at, enum format format, const gpuchunk_column *column, uint64_t entry) {
    if (column->type == GPUCHUNK_COLUMN_U64)
        return put_number(at, ((const uint64_t *)column->data)[entry]);
    if (column->type == GPUCHUNK_COLUMN_F64)
        return put_real_entry(at, format, ((const double *)column->data)[entry]);
    at = format == FORMAT_JSON ? PUT(at, "\"") : at;
    (void)gpuchunk_column_hex(column, entry, at, ENTRY_ROOM);
    at += 2 * column->entry_size;
    return format == FORMAT_JSON ? PUT(at, "\"") : at;
}

static size_t width_of(bool is_real, size_t entry_size) {
    return is_real ? REAL_WIDTH : entry_size == sizeof(uint64_t) ? NUMBER_WIDTH : 2 * entry_size;
}

/* Moves the text from `at` to `end` to the right of its column. */
static char *align(char *at, char *end, size_t width) {
    size_t size = (size_t)(end - at);
    if (size >= width)
        return end;
    memmove(at + width - size, at, size);
    memset(at, ' ', width - size);
    return at + width;
}

static char *put_key(char *at, enum format format, const char *name) {
    *at++ = format == FORMAT_TABLE ? ' ' : ',';
    return format == FORMAT_JSON ? PUT(stpcpy(PUT(at, "\""), name), "\":") : at;
}

static char *put_entries(char *at, enum format format, const gpuchunk_column *column,
                         uint64_t chunk) {
    for (; column; column = column->next) {
        if (column->per_item)
            continue;
        at = put_key(at, format, column->name);
        char *end = put_entry(at, format, column, chunk);
        at = format == FORMAT_TABLE
                 ? align(at, end, width_of(column->type == GPUCHUNK_COLUMN_F64, column->entry_size))
                 : end;
    }
    return at;
}

static char *put_range(char *at, enum format format, uint64_t start, uint64_t end) {
    if (format == FORMAT_CSV)
        return put_number(PUT(put_number(at, start), ","), end);
    if (format == FORMAT_TABLE) {
        at = PUT(put_aligned_number(at, start), " ");
        at = PUT(put_aligned_number(at, end), " ");
        return put_aligned_number(at, end - start);
    }
    at = start > 0 ? PUT(at, ",") : at;
    at = put_number(PUT(at, "{\"start\":"), start);
    return put_number(PUT(at, ",\"end\":"), end);
}

char *put_row(char *at, enum format format, const gpuchunk_result *result, uint64_t chunk,
              uint64_t start) {
    at = put_range(at, format, start, result->ends[chunk]);
    at = put_entries(at, format, result->columns, chunk);
    return format == FORMAT_JSON ? PUT(at, "}") : at;
}

static char *put_time(char *at, enum format format, const char *name, const char *time) {
    char quoted[QUOTED_ROOM];
    at = put_key(at, format, name);
    char *end = stpcpy(at, quote_cell(quoted, format, time));
    return format == FORMAT_TABLE ? align(at, end, TIME_WIDTH) : end;
}

static char *put_count(char *at, enum format format, const char *name, uint64_t count) {
    at = put_key(at, format, name);
    return format == FORMAT_TABLE ? put_aligned_number(at, count) : put_number(at, count);
}

char *put_placed_row(char *at, enum format format, const gpuchunk_result *result, uint64_t chunk,
                     const struct place *place, const struct reading *reading) {
    at = put_range(at, format, place->start, place->end);
    if (reading->time) {
        at = put_time(at, format, "start_time", place->start_time);
        at = put_time(at, format, "end_time", place->end_time);
    }
    if (reading->is_edges) {
        at = put_count(at, format, "edge_start", place->edge_start);
        at = put_count(at, format, "edge_end", place->edge_end);
    }
    at = put_entries(at, format, result->columns, chunk);
    return format == FORMAT_JSON ? PUT(at, "}") : at;
}

static char *put_name(char *at, enum format format, const char *name, size_t width) {
    at = put_key(at, format, name);
    char *end = stpcpy(at, name);
    return format == FORMAT_TABLE ? align(at, end, width) : end;
}

char *put_heading(char *at, enum format format, struct columns columns,
                  const struct reading *reading) {
    at =
        stpcpy(at, format == FORMAT_TABLE ? "       start          end       length" : "start,end");
    if (reading->time) {
        at = put_name(at, format, "start_time", TIME_WIDTH);
        at = put_name(at, format, "end_time", TIME_WIDTH);
    }
    if (reading->is_edges) {
        at = put_name(at, format, "edge_start", NUMBER_WIDTH);
        at = put_name(at, format, "edge_end", NUMBER_WIDTH);
    }
    for (const struct column *column = columns.each; columns.count-- > 0; column++)
        if (!column->is_per_item)
            at = put_name(at, format, column->name,
                          width_of(column->kind == COLUMN_REAL, column->size));
    return at;
}
