#include "client/cli/listing.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "client/cli/decimal.h"
#include "protocol/util.h"

enum {
    ROW_ROOM = (3 + COLUMN_LIMIT) * 2 * ENTRY_ROOM,
    NUMBER_WIDTH = 12,
    REAL_WIDTH = 23,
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

static char *put_entry(char *at, enum format format, const gpuchunk_column *column,
                       uint64_t entry) {
    if (column->type == GPUCHUNK_COLUMN_U64)
        return put_number(at, ((const uint64_t *)column->data)[entry]);
    if (column->type == GPUCHUNK_COLUMN_F64)
        return put_real_entry(at, format, ((const double *)column->data)[entry]);
    at = format == FORMAT_JSON ? PUT(at, "\"") : at;
    (void)gpuchunk_column_hex(column, entry, at, ENTRY_ROOM);
    at += 2 * column->entry_size;
    return format == FORMAT_JSON ? PUT(at, "\"") : at;
}

/* Moves the text from `at` to `end` to the right of its column. */
static char *align(char *at, char *end, const gpuchunk_column *column) {
    size_t size = (size_t)(end - at);
    size_t width = column->type == GPUCHUNK_COLUMN_U64   ? NUMBER_WIDTH
                   : column->type == GPUCHUNK_COLUMN_F64 ? REAL_WIDTH
                                                         : 2 * column->entry_size;
    if (size >= width)
        return end;
    memmove(at + width - size, at, size);
    memset(at, ' ', width - size);
    return at + width;
}

static char *put_entries(char *at, enum format format, const gpuchunk_column *column,
                         uint64_t chunk) {
    for (; column; column = column->next) {
        if (column->per_item)
            continue;
        *at++ = format == FORMAT_TABLE ? ' ' : ',';
        if (format == FORMAT_JSON)
            at = PUT(stpcpy(PUT(at, "\""), column->name), "\":");
        char *end = put_entry(at, format, column, chunk);
        at = format == FORMAT_TABLE ? align(at, end, column) : end;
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

static char *put_heading(char *at, const struct listing *listing, const gpuchunk_column *column) {
    if (listing->format == FORMAT_JSON)
        return at + sprintf(at, "{\"method\":\"%s\",\"chunks\":[", listing->method->name);
    bool is_table = listing->format == FORMAT_TABLE;
    at = stpcpy(at, is_table ? "       start          end       length" : "start,end");
    for (; column; column = column->next) {
        if (column->per_item)
            continue;
        *at++ = is_table ? ' ' : ',';
        char *end = stpcpy(at, column->name);
        at = is_table ? align(at, end, column) : end;
    }
    return PUT(at, "\n");
}

void listing_begin(struct listing *listing, enum format format, bool summary,
                   const struct method *method) {
    listing->format = format;
    listing->summary = summary;
    listing->method = method;
    decimal_init();
}

static bool write_out(struct listing *listing) {
    size_t size = listing->used;
    listing->used = 0;
    listing->has_shown = true;
    return fwrite(listing->text, 1, size, stdout) == size && fflush(stdout) == 0;
}

bool listing_flush(struct listing *listing) {
    return listing->last_end == 0 || write_out(listing);
}

static void print_ending(const struct listing *listing, const char *device) {
    enum {
        FIXED = 4
    };
    struct cell cells[FIXED + COLUMN_LIMIT] = {
        {"method", CELL_TEXT, .text = listing->method->name},
        {"device", CELL_TEXT, .text = device},
        {"length", CELL_COUNT, .count = listing->length},
        {"chunk_count", CELL_COUNT, .count = listing->count},
    };
    size_t count = FIXED;
    for (const struct total *total = listing->totals; total->name; total++)
        cells[count++] = (struct cell){total->name, CELL_SPELLED, .text = total->text};
    if (listing->format == FORMAT_TABLE) {
        static const char *const units[] = {
            [INPUT_NUMBERS] = "sample", [INPUT_INTEGERS] = "item", [INPUT_BYTES] = "byte"};
        printf("%" PRIu64 " chunk%s in %" PRIu64 " %s%s, by %s on %s", listing->count,
               listing->count == 1 ? "" : "s", listing->length, units[listing->method->input],
               listing->length == 1 ? "" : "s", listing->method->name, device);
        for (size_t i = FIXED; i < count; i++)
            printf(", %s %s", cells[i].name, cells[i].text);
        putchar('\n');
    } else if (listing->summary) {
        record_print(listing->format, cells, count, true);
    } else if (listing->format == FORMAT_JSON) {
        printf("],\"device\":\"%s\",\"length\":%" PRIu64 ",\"chunk_count\":%" PRIu64, device,
               listing->length, listing->count);
        for (size_t i = FIXED; i < count; i++)
            printf(",\"%s\":%s", cells[i].name, cells[i].text);
        puts("}");
    }
}

static void keep_totals(struct listing *listing, const gpuchunk_column *column) {
    for (struct total *total = listing->totals; column; column = column->next) {
        if (column->per_item) {
            total->name = column->name;
            *put_entry(total++->text, listing->format, column, 0) = '\0';
        }
    }
}

bool listing_add(struct listing *listing, const gpuchunk_result *result) {
    enum format format = listing->format;
    if (!listing->has_heading && !listing->summary)
        listing->used =
            (size_t)(put_heading(listing->text, listing, result->columns) - listing->text);
    listing->has_heading = true;
    listing->count += result->count;
    listing->length += result->length;
    for (uint64_t i = 0; !listing->summary && i < result->count; i++) {
        if (listing->used > sizeof listing->text - ROW_ROOM && !write_out(listing))
            return false;
        char *at =
            put_range(listing->text + listing->used, format, listing->last_end, result->ends[i]);
        at = put_entries(at, format, result->columns, i);
        *at++ = format == FORMAT_JSON ? '}' : '\n';
        listing->used = (size_t)(at - listing->text);
        listing->last_end = result->ends[i];
    }
    if (result->items > 0 && !result->more)
        keep_totals(listing, result->columns);
    if (!result->last)
        return true;
    if (!write_out(listing))
        return false;
    print_ending(listing, result->device);
    return true;
}

void listing_abort(struct listing *listing) {
    /* JSON stays unterminated. Rows would look whole, so they get a last one that is no chunk. */
    if (listing->has_shown && listing->format != FORMAT_JSON)
        puts(listing->format == FORMAT_CSV ? "incomplete,incomplete" : "incomplete");
}
