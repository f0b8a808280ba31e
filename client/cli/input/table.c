/* Text: CSV and its kin, or just a number a line. */
#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "client/cli/input/formats.h"
#include "client/cli/input/layout.h"
#include "client/cli/input/notation.h"
#include "client/cli/input/survey.h"
#include "protocol/util.h"

enum {
    EARLY_ROWS = 20, /* text in these may be a header that was missed */
    FOOTER_ROWS = 8,
};

struct table {
    struct splitter *splitter;
    size_t width;
    uint64_t time_column;
    struct notation notation; /* its mark is 0 until a cell has shown one */
    uint64_t line, row;       /* the next of each */
    size_t given;             /* the size of the latest block */
    bool is_indexed;
    uint64_t total_row, total_line; /* of the first row that calls itself a total, or 0 */
    struct array unseen;            /* without --column, the columns that began empty */
};

void table_free(struct table *table) {
    if (!table)
        return;
    splitter_free(table->splitter);
    array_free(&table->unseen);
    free(table);
}

static const char *advise(const struct series *series, struct field field,
                          struct notation notation) {
    if (!series->reading.decimal_mark && number_is_possible(field) && !number_fits(field, notation))
        return ". For decimal commas or thousands separators, give --decimal point or comma";
    if (number_has_symbol(field))
        return ". Save the column as plain numbers";
    if (series->table->row < EARLY_ROWS && !isdigit((uint8_t)field.text[0]) &&
        field.text[0] != '#' && !number_is_possible(field))
        return ". If the data begins further down, give --header LINE, or --header FIRST-LAST from "
               "the names to the units";
    return "";
}

static bool refuse_cell(const struct series *series, const struct channel *channel,
                        const char *problem, const char *advice, struct error *error) {
    const struct splitter *splitter = series->table->splitter;
    char column[sizeof(struct excerpt) + sizeof ", column '',"] = "";
    if (series->table->width > 1)
        (void)snprintf(column, sizeof column, ", column '%s',",
                       excerpt_of(field_of(channel->label)).text);
    return FAIL(error, ERROR_BAD_INPUT, "line %" PRIu64 "%s %s: '%s'%s", splitter->line, column,
                problem, excerpt_of(splitter->fields[channel->column]).text, advice);
}

static bool settle_mark(struct series *series, const struct channel *channel, struct field field,
                        struct error *error) {
    struct table *table = series->table;
    return notation_settle(&table->notation, field, table->splitter->delimiter) ||
           refuse_cell(series, channel, "may be a fraction or thousands",
                       ". Give --decimal point or --decimal comma", error);
}

static bool read_cell(struct series *series, const struct channel *channel, struct field field,
                      union sample *sample, struct error *error) {
    struct notation notation = series->table->notation;
    bool is_real = series->dtype == DTYPE_F64;
    if (!notation.mark) {
        if (read_plain_integer(field.text, field.size, &sample->integer)) {
            if (is_real)
                sample->real = (double)sample->integer;
            return true;
        }
        if (!settle_mark(series, channel, field, error))
            return false;
        notation.mark = series->table->notation.mark == ',' ? ',' : '.';
    }
    enum verdict verdict = is_real ? number_read_real(field, notation, &sample->real)
                                   : number_read_integer(field, notation, &sample->integer);
    if (verdict == NUMBER_TOO_LARGE)
        return refuse_cell(series, channel,
                           is_real ? "is too large for f64" : "is too large for i64", "", error);
    return verdict == NUMBER_GOOD ||
           refuse_cell(series, channel, is_real ? "is not a number" : "is not a whole number",
                       advise(series, field, notation), error);
}

static bool read_cells(struct series *series, struct error *error) {
    const struct table *table = series->table;
    for (size_t i = 0; i < series->channel_count; i++) {
        struct channel *channel = &series->channels[i];
        struct field field = table->splitter->fields[channel->column];
        union sample sample;
        if (field.size == 0)
            continue;
        if (!read_cell(series, channel, field, &sample, error))
            return false;
        if (channel->next_row != table->row)
            tape_write(&series->spool, &channel->gaps, &(struct gap){channel->count, table->row},
                       sizeof(struct gap));
        channel->next_row = table->row + 1;
        channel->count++;
        if (i > 0) {
            tape_write(&series->spool, &channel->samples, &sample, sizeof sample);
        } else {
            memcpy((char *)series->decoded.data + series->decoded.size, &sample, sizeof sample);
            series->decoded.size += sizeof sample;
        }
    }
    return true;
}

static bool keep_time(struct series *series, struct error *error) {
    const struct splitter *splitter = series->table->splitter;
    uint64_t column = series->table->time_column;
    struct field time = column < splitter->count ? splitter->fields[column] : field_of("");
    if (time.size > TIME_LIMIT)
        return FAIL(error, ERROR_BAD_INPUT, "line %" PRIu64 " has a time of over %d bytes: '%s'",
                    splitter->line, TIME_LIMIT, excerpt_of(time).text);
    tape_write(&series->spool, &series->places.times, &(uint8_t){(uint8_t)time.size}, 1);
    tape_write(&series->spool, &series->places.times, time.text, time.size);
    return true;
}

/* The only column of numbers in the first rows may turn out not to be the only one. */
static bool check_unseen(const struct table *table, struct error *error) {
    const size_t *columns = table->unseen.data;
    for (size_t i = 0; i < table->unseen.size / sizeof *columns; i++)
        if (number_is_possible(table->splitter->fields[columns[i]]))
            return FAIL(
                error, ERROR_BAD_INPUT,
                "line %" PRIu64
                " has a number in column %zu too: choose with --column, or take --column all",
                table->splitter->line, columns[i] + 1);
    return true;
}

static bool is_total(struct field first) {
    static const char *const words[] = {"total", "totals", "sum", "grand total", "average", "mean"};
    first.size -= first.size > 0 && first.text[first.size - 1] == ':';
    for (size_t i = 0; i < COUNT_OF(words) && first.text[0] >= 'A'; i++)
        if (field_is(first, words[i]))
            return true;
    return false;
}

/* A spreadsheet's closing sum would pass for one more reading. */
static bool check_last_row(const struct series *series, struct error *error) {
    const struct table *table = series->table;
    uint64_t footer = table->is_indexed ? FOOTER_ROWS : 1;
    return !table->total_line || table->total_row + footer < series->places.rows ||
           FAIL(error, ERROR_BAD_INPUT, "line %" PRIu64 " is a total and no reading: remove it",
                table->total_line);
}

/* Among numbers or dates, #12 is a row that was struck out. #N/A and #REF! are cells. */
static bool is_comment(const struct table *table) {
    const char *text = table->splitter->text.text;
    return table->splitter->is_comment ||
           (text[0] == '#' && table->is_indexed && !isupper((uint8_t)text[1]));
}

static bool read_row(struct series *series, struct error *error) {
    struct table *table = series->table;
    const struct splitter *splitter = table->splitter;
    size_t filled = splitter_filled(splitter);
    /* A blank line is an empty cell only where there is one column. */
    if (is_comment(table) || (filled == 0 && splitter->count <= 1 && table->width > 1))
        return true;
    if (filled > 0) {
        if (splitter->count < table->width || filled > table->width)
            return FAIL(error, ERROR_BAD_INPUT, "line %" PRIu64 " has %zu cell%s, not %zu: '%s'",
                        splitter->line, splitter->count, splitter->count == 1 ? "" : "s",
                        table->width, excerpt_of(splitter->text).text);
        if (!read_cells(series, error) || !check_unseen(table, error))
            return false;
        /* A cell that was read as a number is no such word. */
        if (!table->total_line && series->channels[0].column > 0 && is_total(splitter->fields[0])) {
            table->total_row = table->row;
            table->total_line = splitter->line;
        }
        series->places.rows = table->row + 1;
    }
    table->row++;
    return table->time_column == NO_COLUMN || keep_time(series, error);
}

static bool decode(struct series *series, struct block *block, struct error *error) {
    struct table *table = series->table;
    struct array *samples = &series->decoded;
    samples->size -= table->given;
    memmove(samples->data, (char *)samples->data + table->given, samples->size);

    struct scan scan = scan_of(&series->source, table->line);
    enum split split;
    while ((split = splitter_next(table->splitter, &scan)) == SPLIT_DONE)
        if (!read_row(series, error))
            return false;
    table->line = scan.line;
    if (!scan_finish(&scan, split, &series->source, error) ||
        (scan.is_final && !check_last_row(series, error)))
        return false;
    series_follow_source(series);
    /* A chunk ends at the row of the next reading, so that is known before a cut can be. */
    bool holds_one_back = !series->at_end && samples->size > 0;
    table->given = samples->size - holds_one_back * sizeof(union sample);
    *block = (struct block){samples->data, table->given};
    return true;
}

static bool take_layout(struct series *series, struct layout *layout, struct error *error) {
    struct table *table = series->table;
    struct headings headings = {layout->width, .contents = layout->contents};
    struct splitter *splitter = table->splitter;
    /* Too few names may be those of the first columns or of the last, unless R wrote them. */
    if (layout->has_header && survey_next(splitter, &layout->header) &&
        splitter->count + layout->has_row_names >= layout->width) {
        if (layout->has_row_names) {
            memmove(splitter->fields + 1, splitter->fields,
                    splitter->count++ * sizeof(struct field));
            splitter->fields[0] = field_of("");
        }
        headings.names = splitter->fields;
        headings.name_count = splitter_filled(splitter);
    }
    /* A lone column is the one that is meant, so its bad cells are reported. */
    if (layout->width == 1)
        headings.contents = NULL;
    if (!columns_choose(series, &headings, error))
        return false;
    for (size_t i = 0; i < layout->width && !series->reading.columns; i++)
        if (layout->contents[i] == CONTENT_UNSEEN && i != headings.time &&
            !array_append(&table->unseen, &i, sizeof i))
            return FAIL_NO_MEMORY(error);
    table->width = layout->width;
    table->is_indexed = layout->is_indexed;
    table->time_column = headings.time;
    table->line = layout->data.line;
    table->notation = notation_find(series, splitter, layout->data);
    splitter->skims = true;
    splitter->exact_column = headings.time;
    source_consume(&series->source, (size_t)(layout->data.at - series->source.bytes));
    return true;
}

bool table_begin(struct series *series, struct error *error) {
    series->dtype = series->reading.kind == INPUT_INTEGERS ? DTYPE_I64 : DTYPE_F64;
    series->decode = decode;
    struct table *table = series->table = calloc(1, sizeof *table);
    /* A sample takes two bytes of text, but for the last, and one may be held back. */
    if (!table || !(table->splitter = splitter_new()) ||
        !array_reserve(&series->decoded, (SOURCE_CAPACITY / 2 + 2) * sizeof(union sample)))
        return FAIL_NO_MEMORY(error);
    struct layout layout;
    bool ok = layout_find(&layout, &series->source, &series->reading, table->splitter, error) &&
              take_layout(series, &layout, error);
    free(layout.contents);
    return ok;
}
