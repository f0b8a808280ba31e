#include "client/cli/listing.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "protocol/util.h"

/* There may be billions of rows, so numbers are copied from a table, four digits at a time. */
enum {
    GROUP = 10000,
    GROUP_DIGITS = 4,
    NUMBER_ROOM = 24,
    ROW_ROOM = 128,
    COLUMN_WIDTH = 12,
};

static char groups[(GROUP + 1) * GROUP_DIGITS];

/* May write a few bytes past the end that it returns. */
static inline char *put_number(char *at, uint64_t number) {
    size_t low[NUMBER_ROOM / GROUP_DIGITS];
    size_t count = 0;
    for (; number >= GROUP; number /= GROUP)
        low[count++] = number % GROUP;
    size_t zeros = (size_t)(number < 1000) + (number < 100) + (number < 10);
    memcpy(at, &groups[number * GROUP_DIGITS + zeros], GROUP_DIGITS);
    at += GROUP_DIGITS - zeros;
    while (count > 0)
        at = mempcpy(at, &groups[low[--count] * GROUP_DIGITS], GROUP_DIGITS);
    return at;
}

static inline char *put_column(char *at, uint64_t number, char separator) {
    size_t digits = 1;
    for (uint64_t limit = 10; digits < COLUMN_WIDTH && number >= limit; limit *= 10)
        digits++;
    memset(at, ' ', COLUMN_WIDTH);
    at = put_number(at + COLUMN_WIDTH - digits, number);
    *at = separator;
    return at + 1;
}

#define PUT(at, literal) ((char *)mempcpy(at, literal, sizeof(literal) - 1))

static char *put_row(char *at, enum format format, uint64_t start, uint64_t end) {
    if (format == FORMAT_TABLE)
        return put_column(put_column(put_column(at, start, ' '), end, ' '), end - start, '\n');
    if (format == FORMAT_CSV) {
        at = put_number(at, start);
        at = put_number(PUT(at, ","), end);
        return PUT(at, "\n");
    }
    at = start > 0 ? PUT(at, ",") : at;
    at = put_number(PUT(at, "{\"start\":"), start);
    at = put_number(PUT(at, ",\"end\":"), end);
    return PUT(at, "}");
}

void listing_begin(struct listing *listing, enum format format, bool summary, const char *method) {
    listing->format = format;
    listing->summary = summary;
    listing->method = method;
    if (summary)
        return;
    for (size_t group = 0; group < GROUP; group++)
        for (size_t digit = GROUP_DIGITS, rest = group; digit-- > 0; rest /= 10)
            groups[group * GROUP_DIGITS + digit] = (char)('0' + rest % 10);

    int size;
    if (format == FORMAT_TABLE)
        size = snprintf(listing->text, ROW_ROOM, "%*s %*s %*s\n", COLUMN_WIDTH, "start",
                        COLUMN_WIDTH, "end", COLUMN_WIDTH, "length");
    else if (format == FORMAT_CSV)
        size = snprintf(listing->text, ROW_ROOM, "start,end\n");
    else
        size = snprintf(listing->text, ROW_ROOM, "{\"method\":\"%s\",\"chunks\":[", method);
    listing->used = (size_t)size;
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
    if (listing->format == FORMAT_TABLE) {
        printf("%" PRIu64 " chunk%s in %" PRIu64 " sample%s, by %s on %s\n", listing->count,
               listing->count == 1 ? "" : "s", listing->length, listing->length == 1 ? "" : "s",
               listing->method, device);
    } else if (listing->summary) {
        const struct cell cells[] = {
            {"method", CELL_TEXT, .text = listing->method},
            {"device", CELL_TEXT, .text = device},
            {"length", CELL_COUNT, .count = listing->length},
            {"chunk_count", CELL_COUNT, .count = listing->count},
        };
        record_print(listing->format, cells, COUNT_OF(cells), true);
    } else if (listing->format == FORMAT_JSON) {
        printf("],\"device\":\"%s\",\"length\":%" PRIu64 ",\"chunk_count\":%" PRIu64 "}\n", device,
               listing->length, listing->count);
    }
}

bool listing_add(struct listing *listing, const gpuchunk_result *result) {
    listing->count += result->count;
    listing->length += result->length;
    for (uint64_t i = 0; !listing->summary && i < result->count; i++) {
        if (listing->used > sizeof listing->text - ROW_ROOM && !write_out(listing))
            return false;
        char *end = put_row(listing->text + listing->used, listing->format, listing->last_end,
                            result->ends[i]);
        listing->used = (size_t)(end - listing->text);
        listing->last_end = result->ends[i];
    }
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
