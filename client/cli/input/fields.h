/* Splits text into lines, and rows of fields. The text is a source's, and is left as it is.
 */
#pragma once

#include <csv.h>
#include <string.h>

#include "client/cli/input/source.h"

#define NO_DELIMITER '\0'
/* Stands for any run of spaces and tabs. */
#define BLANKS ' '

/* Without the blanks around it. The byte after it is not a digit. */
struct field {
    const char *text;
    size_t size;
};

/* A place in the source's buffer. */
struct scan {
    const char *at, *end;
    bool is_final; /* no text follows `end` */
    uint64_t line; /* the number of the one at `at`, from 1 */
};

enum split {
    SPLIT_DONE,
    SPLIT_NOTHING, /* the text has ended, or more of it is needed */
    SPLIT_NUL,
    SPLIT_BAD_QUOTE,
    SPLIT_OPEN_QUOTE,
};

struct splitter {
    /* The latest row. Quoted fields may carry it past its first line, and past `text`. */
    struct field text;
    uint64_t line;
    bool is_comment; /* its fields are those after the # */
    size_t count;
    struct field fields[SOURCE_CAPACITY + 1];

    char delimiter;
    /* If it skims, quotes and line ends in all columns but this one stay as they are written. */
    bool skims;
    uint64_t exact_column;
    struct csv_parser parser;
    bool has_row_ended;
    size_t unquoted_size;
    char unquoted[SOURCE_CAPACITY + 2];
};

static inline struct scan scan_of(const struct source *source, uint64_t line) {
    return (struct scan){source->bytes, source->bytes + source->size, source->at_end, line};
}

/* Moves past a line, which may end in LF, CRLF or CR. */
enum split scan_line(struct scan *scan, struct field *line);
/* Consumes what was scanned, given why the scan stopped. Fails if no more text can help. */
bool scan_finish(const struct scan *scan, enum split stop, struct source *source,
                 struct error *error);

struct splitter *splitter_new(void);
void splitter_free(struct splitter *splitter);
void splitter_set_delimiter(struct splitter *splitter, char delimiter);
/* Moves past a row, if that is SPLIT_DONE. */
enum split splitter_next(struct splitter *splitter, struct scan *scan);

/* How many fields there are up to the last that is not empty. */
static inline size_t splitter_filled(const struct splitter *splitter) {
    size_t count = splitter->count;
    while (count > 0 && splitter->fields[count - 1].size == 0)
        count--;
    return count;
}

enum {
    EXCERPT_LIMIT = 40
};

struct excerpt {
    char text[EXCERPT_LIMIT + sizeof "..."];
};

/* The start of a field, fit for a message. */
struct excerpt excerpt_of(struct field field);

static inline struct field field_of(const char *text) {
    return (struct field){text, strlen(text)};
}

/* In any letter case. */
static inline bool field_is(struct field field, const char *word) {
    return field.size == strlen(word) && strncasecmp(field.text, word, field.size) == 0;
}
