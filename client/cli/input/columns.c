#include "client/cli/input/columns.h"

#include <ctype.h>
#include <inttypes.h>
#include <locale.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <wchar.h>
#include <wctype.h>

#include "client/cli/decimal.h"
#include "protocol/util.h"

enum {
    LIST_ROOM = 150
};

static struct field name_of(const struct headings *headings, uint64_t column) {
    return column < headings->name_count ? headings->names[column] : field_of("");
}

static enum content content_of(const struct headings *headings, uint64_t column) {
    if (column == headings->time)
        return CONTENT_OTHER;
    return headings->contents ? headings->contents[column] : CONTENT_NUMBERS;
}

/* A byte that is no part of a character is taken for Latin-1, as old Windows programs write. */
static wint_t take_lowered(struct field *field) {
    wchar_t character;
    size_t size = mbrtowc(&character, field->text, field->size, &(mbstate_t){0});
    if (size == 0 || size > field->size) {
        character = (uint8_t)field->text[0];
        size = 1;
    }
    *field = (struct field){field->text + size, field->size - size};
    return towlower((wint_t)character);
}

static bool equals(struct field a, struct field b) {
    return a.size == b.size && memcmp(a.text, b.text, a.size) == 0;
}

static bool equals_in_any_case(struct field a, struct field b) {
    /* A locale is slow, and most names differ before they need one. */
    for (size_t i = 0; i < min_u64(a.size, b.size) && isascii(a.text[i] | b.text[i]); i++)
        if (tolower(a.text[i]) != tolower(b.text[i]))
            return false;
    static locale_t utf8;
    if (!utf8)
        utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    locale_t before = uselocale(utf8);
    bool is_equal = true;
    while (is_equal && a.size > 0 && b.size > 0)
        is_equal = take_lowered(&a) == take_lowered(&b);
    uselocale(before);
    return is_equal && a.size == b.size;
}

/* Returns how many columns have the name: in its own case if any has, or else in any. */
static size_t find_name(const struct headings *headings, struct field name, uint64_t *column) {
    size_t found = 0;
    for (int is_loose = 0; is_loose <= 1 && found == 0 && name.size > 0; is_loose++) {
        for (uint64_t i = 0; i < headings->name_count; i++) {
            if ((is_loose ? equals_in_any_case : equals)(headings->names[i], name)) {
                *column = i;
                found++;
            }
        }
    }
    return found;
}

/* Takes the next entry of a list. A whole list that is one name, commas and all, is one entry. */
static struct field take_entry(const struct headings *headings, const char **list) {
    const char *text = *list + strspn(*list, " ");
    bool is_whole = find_name(headings, field_of(text), &(uint64_t){0}) > 0;
    struct field entry = {text, is_whole ? strlen(text) : strcspn(text, ",")};
    *list = text[entry.size] ? text + entry.size + 1 : NULL;
    while (entry.size > 0 && text[entry.size - 1] == ' ')
        entry.size--;
    return entry;
}

bool columns_are_named_in(const struct reading *reading, const struct field *row, size_t count) {
    const struct headings headings = {.names = row, .name_count = count};
    const char *list = reading_takes_all(reading) ? NULL : reading->columns;
    list = list ? list : reading->time;
    struct field name = list ? take_entry(&headings, &list) : field_of("");
    return !read_plain_integer(name.text, name.size, &(int64_t){0}) &&
           find_name(&headings, name, &(uint64_t){0}) > 0;
}

struct list {
    char text[LIST_ROOM + 2 * sizeof(struct excerpt)];
};

static struct list list_columns(const struct headings *headings, enum content worst) {
    struct list list = {""};
    char *at = list.text;
    for (uint64_t column = 0; column < headings->count; column++) {
        if (content_of(headings, column) > worst)
            continue;
        if (at - list.text > LIST_ROOM - EXCERPT_LIMIT) {
            stpcpy(at, ", ...");
            break;
        }
        struct field name = name_of(headings, column);
        at += sprintf(at, "%s%" PRIu64, at > list.text ? ", " : "", column + 1);
        at += name.size > 0 ? sprintf(at, " '%s'", excerpt_of(name).text) : 0;
    }
    return list;
}

static bool find_column(const struct headings *headings, struct field entry, uint64_t *column,
                        struct error *error) {
    size_t found = find_name(headings, entry, column);
    if (found > 1)
        return FAIL(error, ERROR_BAD_INPUT, "%zu columns are named '%s': give the number of one",
                    found, excerpt_of(entry).text);
    if (found == 1)
        return true;
    int64_t number;
    if (!read_plain_integer(entry.text, entry.size, &number) || number < 1 ||
        (uint64_t)number > headings->count)
        return FAIL(error, ERROR_BAD_INPUT, "there is no column '%s', only %s",
                    excerpt_of(entry).text, list_columns(headings, CONTENT_OTHER).text);
    *column = (uint64_t)number - 1;
    return true;
}

static bool add_channel(struct series *series, const struct headings *headings, uint64_t column,
                        struct error *error) {
    if (series->channel_count == CHANNEL_LIMIT)
        return FAIL(error, ERROR_BAD_INPUT,
                    "at most %d columns can be read at once, and there are %" PRIu64
                    ": if the rows are the series, save them transposed",
                    CHANNEL_LIMIT, headings->count);
    char number[sizeof "18446744073709551615"];
    (void)snprintf(number, sizeof number, "%" PRIu64, column + 1);
    struct field name = name_of(headings, column);
    char *label = name.size > 0 ? strndup(name.text, name.size) : strdup(number);
    if (!label)
        return FAIL_NO_MEMORY(error);
    series->channels[series->channel_count++] = (struct channel){column, .label = label};
    return true;
}

static bool add_listed(struct series *series, const struct headings *headings,
                       struct error *error) {
    for (const char *list = series->reading.columns; list;) {
        uint64_t column;
        if (!find_column(headings, take_entry(headings, &list), &column, error))
            return false;
        for (size_t i = 0; i < series->channel_count; i++)
            if (series->channels[i].column == column)
                return FAIL(error, ERROR_BAD_INPUT, "--column has column %" PRIu64 " twice",
                            column + 1);
        if (!add_channel(series, headings, column, error))
            return false;
    }
    return true;
}

static bool add_numeric(struct series *series, const struct headings *headings,
                        struct error *error) {
    enum content worst = series->reading.columns ? CONTENT_UNSEEN : CONTENT_NUMBERS;
    for (uint64_t column = 0; column < headings->count; column++) {
        if (content_of(headings, column) > worst)
            continue;
        if (series->channel_count == 1 && !series->reading.columns)
            return FAIL(error, ERROR_BAD_INPUT,
                        "several columns hold numbers: %s. Choose with --column, or take "
                        "--column all%s",
                        list_columns(headings, worst).text,
                        headings->names ? ""
                                        : ". If a row is the series, put a number on each line");
        if (!add_channel(series, headings, column, error))
            return false;
    }
    return series->channel_count > 0 ||
           FAIL(error, ERROR_BAD_INPUT,
                "no column holds just numbers: choose with --column from %s",
                list_columns(headings, CONTENT_OTHER).text);
}

static int compare_labels(const void *a, const void *b) {
    return strcmp(a, b);
}

static void keep_label(void *label) {
    (void)label;
}

/* Columns of the same name are told apart by their numbers. */
static bool separate_labels(struct series *series, struct error *error) {
    void *seen = NULL;
    bool ok = true;
    for (size_t i = 0; ok && i < series->channel_count; i++) {
        struct channel *channel = &series->channels[i];
        char *name = channel->label;
        char **first = tsearch(name, &seen, compare_labels);
        char *label = name;
        ok = first && (*first == name ||
                       asprintf(&label, "%s (%" PRIu64 ")", name, channel->column + 1) >= 0);
        if (ok && label != name) {
            channel->label = label;
            free(name);
        }
    }
    tdestroy(seen, keep_label);
    return ok || FAIL_NO_MEMORY(error);
}

bool columns_choose(struct series *series, struct headings *headings, struct error *error) {
    const struct reading *reading = &series->reading;
    headings->time = NO_COLUMN;
    if (reading->time && !find_column(headings, field_of(reading->time), &headings->time, error))
        return false;
    series->channels = calloc(min_u64(headings->count, CHANNEL_LIMIT), sizeof *series->channels);
    if (!series->channels)
        return FAIL_NO_MEMORY(error);
    bool is_listed = reading->columns && !reading_takes_all(reading);
    if (!(is_listed ? add_listed : add_numeric)(series, headings, error))
        return false;
    spool_begin(&series->spool, series->channel_count);
    return separate_labels(series, error);
}
