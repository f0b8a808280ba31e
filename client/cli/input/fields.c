#include "client/cli/input/fields.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

#include "protocol/util.h"

/* Moves past the line end, or the end of the text, at `stop`. */
static inline enum split pass_line_end(struct scan *scan, const char *stop) {
    if (*stop != '\n') {
        if (!*stop && stop < scan->end)
            return SPLIT_NUL;
        /* CR CR LF is what a CSV writer's CRLF becomes in a text file on Windows. */
        const char *feed = stop + (stop[0] == '\r');
        feed += *feed == '\r';
        if (scan->at == scan->end || (feed == scan->end && !scan->is_final))
            return SPLIT_NOTHING;
        stop = *feed == '\n' ? feed : stop;
    }
    scan->at = stop + (stop < scan->end);
    scan->line++;
    return SPLIT_DONE;
}

enum split scan_line(struct scan *scan, struct field *line) {
    *line = (struct field){scan->at, strcspn(scan->at, "\r\n")};
    return pass_line_end(scan, scan->at + line->size);
}

bool scan_finish(const struct scan *scan, enum split stop, struct source *source,
                 struct error *error) {
    static const char *const problems[] = {
        [SPLIT_NOTHING] = "is too long (the limit is 1 MiB), or opens a quote that is not closed",
        [SPLIT_NUL] = "holds a NUL byte, so the file is damaged or is not text",
        [SPLIT_BAD_QUOTE] = "has a stray quote (within a quoted cell, write it twice)",
        [SPLIT_OPEN_QUOTE] = "opens a quote that is not closed, so the file may be cut off",
    };
    source_consume(source, (size_t)(scan->at - source->bytes));
    if (stop == SPLIT_NOTHING && source->size < SOURCE_CAPACITY)
        return true;
    return FAIL(error, ERROR_BAD_INPUT, "line %" PRIu64 " %s: '%s'", scan->line, problems[stop],
                excerpt_of((struct field){scan->at, strcspn(scan->at, "\r\n")}).text);
}

struct splitter *splitter_new(void) {
    struct splitter *splitter = calloc(1, sizeof *splitter);
    if (!splitter)
        return NULL;
    /* Without CSV_STRICT, a stray quote would join rows silently. */
    (void)csv_init(&splitter->parser, CSV_STRICT | CSV_EMPTY_IS_NULL);
    csv_set_blk_size(&splitter->parser, SOURCE_CAPACITY + 1);
    return splitter;
}

void splitter_free(struct splitter *splitter) {
    if (splitter)
        csv_free(&splitter->parser);
    free(splitter);
}

void splitter_set_delimiter(struct splitter *splitter, char delimiter) {
    splitter->delimiter = delimiter;
    csv_set_delim(&splitter->parser, (unsigned char)delimiter);
}

static inline bool is_blank(char c) {
    return c == ' ' || c == '\t';
}

static inline struct field trim(const char *start, const char *end) {
    if (start < end && (uint8_t)*start > ' ' && (uint8_t)end[-1] > ' ')
        return (struct field){start, (size_t)(end - start)};
    while (start < end && is_blank(*start))
        start++;
    while (start < end && is_blank(end[-1]))
        end--;
    return (struct field){start, (size_t)(end - start)};
}

static void take_field(void *text, size_t size, void *context) {
    struct splitter *splitter = context;
    if (!text && splitter->delimiter == BLANKS)
        return;
    char *copy = splitter->unquoted + splitter->unquoted_size;
    *(char *)mempcpy(copy, text ? text : "", size) = '\0';
    splitter->unquoted_size += size + 1;
    splitter->fields[splitter->count++] = trim(copy, copy + size);
}

static void end_row(int terminator, void *context) {
    (void)terminator;
    ((struct splitter *)context)->has_row_ended = true;
}

static bool parse(struct splitter *splitter, const char *text, size_t size) {
    return csv_parse(&splitter->parser, text, size, take_field, end_row, splitter) == size;
}

/* A row that is not whole yet is parsed again from its start, so the parser carries nothing. */
static enum split split_quoted(struct splitter *splitter, struct scan *scan) {
    splitter->count = splitter->unquoted_size = 0;
    splitter->has_row_ended = false;
    struct scan next = *scan;
    enum split split = scan_line(&next, &splitter->text);
    struct field line = splitter->text;
    while (split == SPLIT_DONE) {
        if (!parse(splitter, line.text, line.size) || !parse(splitter, "\n", 1)) {
            split = SPLIT_BAD_QUOTE;
        } else if (splitter->has_row_ended) {
            *scan = next;
            return SPLIT_DONE;
        } else {
            split = scan_line(&next, &line);
        }
    }
    (void)csv_fini(&splitter->parser, NULL, NULL, NULL);
    return split == SPLIT_NOTHING && scan->is_final ? SPLIT_OPEN_QUOTE : split;
}

static inline bool ends_line(char c) {
    return c == '\n' || c == '\r' || c == '\0';
}

static inline bool ends_field(char c, char delimiter) {
    return c == delimiter || ends_line(c) || (delimiter == BLANKS && c == '\t');
}

/* Finds that byte or the line's end. Subtracting from each byte of a word marks the low ones. */
static inline const char *find(const char *at, char wanted) {
    const uint64_t ones = UINT64_MAX / UINT8_MAX;
    for (;;) {
        uint64_t word;
        memcpy(&word, at, sizeof word);
        uint64_t other = word ^ ones * (uint8_t)wanted;
        uint64_t found =
            (((word - ones * ('\r' + 1)) & ~word) | ((other - ones) & ~other)) & ones << 7;
        if (!found) {
            at += sizeof word;
            continue;
        }
        at += (unsigned)__builtin_ctzll(found) / 8;
        if (ends_field(*at, wanted))
            return at;
        at++;
    }
}

/* Returns NULL if libcsv is needed. The scan moves past the line ends on the way. */
static inline const char *find_closing_quote(const char *opening, bool skims, struct scan *scan) {
    for (const char *at = find(opening + 1, '"');; at = find(at, '"')) {
        if (at[0] == '"' && at[1] != '"')
            return at;
        if (!skims || (at[0] != '"' && pass_line_end(scan, at) != SPLIT_DONE))
            return NULL;
        at = at[0] == '"' ? at + 2 : scan->at;
    }
}

/* libcsv copies byte by byte, at half the speed of pandas. So it gets only the rows that need it,
 * where a quoted field is malformed, or must be exact and holds a quote or a line end. For those
 * this returns NULL. For the others it returns the row's end, with the scan in that line. */
static inline const char *split_in_place(struct splitter *splitter, struct scan *scan) {
    char delimiter = splitter->delimiter;
    bool has_quotes = !splitter->is_comment;
    struct field *field = splitter->fields;
    for (const char *at = scan->at + splitter->is_comment;; at++) {
        const char *start = at;
        if (*at != '"' || !has_quotes) {
            at = find(start, delimiter);
            *field = trim(start, at);
            start = field->size > 0 ? field->text : start;
        }
        if (*start == '"' && has_quotes) {
            uint64_t column = (uint64_t)(field - splitter->fields);
            at = find_closing_quote(start, splitter->skims && column != splitter->exact_column,
                                    scan);
            if (!at)
                return NULL;
            *field++ = trim(start + 1, at);
            while (!ends_field(*++at, delimiter))
                if (!is_blank(*at))
                    return NULL;
        } else {
            field += at > start || delimiter != BLANKS;
        }
        if (ends_line(*at)) {
            splitter->count = (size_t)(field - splitter->fields);
            return at;
        }
    }
}

enum split splitter_next(struct splitter *splitter, struct scan *scan) {
    const char *start = scan->at;
    splitter->line = scan->line;
    /* Cells such as #N/A and #12 begin no comment. */
    splitter->is_comment = start[0] == '#' && strchr(" #\r\n", start[1]);
    const char *stop = split_in_place(splitter, scan);
    enum split split = stop ? pass_line_end(scan, stop) : SPLIT_NOTHING;
    if (split != SPLIT_DONE) {
        scan->at = start;
        scan->line = splitter->line;
    }
    if (!stop)
        return split_quoted(splitter, scan);
    splitter->text = (struct field){start, (size_t)(stop - start)};
    return split;
}

struct excerpt excerpt_of(struct field field) {
    struct excerpt excerpt;
    size_t size = min_u64(field.size, EXCERPT_LIMIT);
    while (size > 0 && size < field.size && (field.text[size] & 0xc0) == 0x80)
        size--;
    for (size_t i = 0; i < size; i++) {
        char c = field.text[i];
        excerpt.text[i] = (char)(c == '\t' ? ' ' : iscntrl((uint8_t)c) ? '?' : c);
    }
    stpcpy(excerpt.text + size, size < field.size ? "..." : "");
    return excerpt;
}
