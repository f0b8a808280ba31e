#include "client/cli/input/layout.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

#include "client/cli/decimal.h"
#include "client/cli/input/number.h"
#include "client/cli/input/survey.h"
#include "protocol/util.h"

/* The first lines, once their delimiter is known. */
struct head {
    const struct reading *reading;
    struct splitter *splitter;
    struct scan start;
    struct survey survey;
    struct layout *layout;
    size_t filled; /* the columns up to the last in which the data has anything */
};

static bool is_data(const struct head *head) {
    return !head->splitter->is_comment && head->splitter->count == head->survey.width;
}

struct tally {
    uint32_t numbers, words;
    uint32_t dates; /* the words that begin with a digit */
};

/* All but a tenth, or in a short file all but two. */
static bool is_mostly_digits(struct tally tally) {
    uint32_t digits = tally.numbers + tally.dates;
    uint32_t others = tally.words - tally.dates;
    return others < digits && others <= max_u64(digits / 10, 2);
}

/* A column holds numbers if most of its cells do, so that a bad cell is an error and not a reason
 * to pass the column over. */
static bool classify_columns(struct head *head, struct error *error) {
    size_t width = head->survey.width;
    struct tally *tallies = calloc(width, sizeof *tallies);
    if (!tallies)
        return FAIL_NO_MEMORY(error);
    struct scan scan = head->survey.first;
    for (size_t row = 0; row < HEAD_ROWS && survey_next(head->splitter, &scan); row++) {
        for (size_t i = 0; is_data(head) && i < width; i++) {
            struct field field = head->splitter->fields[i];
            if (field.size == 0)
                continue;
            head->filled = max_u64(head->filled, i + 1);
            bool is_number = number_is_possible(field) || number_has_symbol(field);
            ++*(is_number ? &tallies[i].numbers : &tallies[i].words);
            tallies[i].dates += !is_number && isdigit((uint8_t)field.text[0]);
        }
    }
    head->layout->is_indexed = is_mostly_digits(tallies[0]);
    for (size_t i = 0; i < width; i++) {
        struct tally tally = tallies[i];
        bool is_empty = tally.numbers + tally.words == 0;
        head->layout->contents[i] = is_empty                       ? CONTENT_UNSEEN
                                    : tally.numbers >= tally.words ? CONTENT_NUMBERS
                                                                   : CONTENT_OTHER;
    }
    free(tallies);
    return true;
}

/* What the splitter's row has in the columns of numbers. */
static struct tally tally_row(const struct head *head) {
    struct tally tally = {0};
    for (size_t i = 0; i < min_u64(head->splitter->count, head->survey.width); i++) {
        struct field field = head->splitter->fields[i];
        if (head->layout->contents[i] == CONTENT_NUMBERS && field.size > 0)
            ++*(number_is_possible(field) ? &tally.numbers : &tally.words);
    }
    return tally;
}

static bool spans_the_data(const struct head *head) {
    const struct splitter *splitter = head->splitter;
    return splitter_filled(splitter) >= head->filled &&
           splitter_filled(splitter) <= head->survey.width;
}

/* A row that begins like a number or a date is more likely data with a bad cell. */
static bool could_be_header(const struct head *head) {
    if (!spans_the_data(head) || tally_row(head).numbers > 0)
        return false;
    struct field first = head->splitter->fields[0];
    size_t sign = first.size > 1 && strchr("+-.", first.text[0]);
    return first.size == 0 || !isdigit((uint8_t)first.text[sign]);
}

/* pandas names columns 0, 1, 2 and so on, after an index that has no name. */
static bool could_be_numbered_header(const struct head *head) {
    struct splitter *splitter = head->splitter;
    size_t index = splitter->fields[0].size == 0;
    int64_t number;
    for (size_t i = index; i < splitter->count; i++)
        if (!read_plain_integer(splitter->fields[i].text, splitter->fields[i].size, &number) ||
            (size_t)number != i - index)
            return false;
    return splitter->count > 1;
}

/* As in date,2024 above dates, where names that are numbers would pass for readings. */
static bool could_name_the_index(const struct head *head) {
    struct field first = head->splitter->fields[0];
    return head->layout->is_indexed && head->layout->contents[0] == CONTENT_OTHER &&
           (first.size == 0 || !isdigit((uint8_t)first.text[0]));
}

static bool doubt_header(struct head *head, struct scan row, struct error *error) {
    uint64_t line = row.line;
    (void)survey_next(head->splitter, &row);
    return FAIL(error, ERROR_BAD_INPUT,
                "line %" PRIu64 " may be a header, a title or data: '%s'. Give the header's line "
                "with --header, or --header 0 if all is data",
                line, excerpt_of(head->splitter->text).text);
}

/* pandas heads a lone column that has no name with 0, and gives every float a point. */
static bool is_zero_above_fractions(struct head *head) {
    struct scan scan = head->start;
    if (!survey_begins_with_zero(&head->survey) || head->survey.rows < ENOUGH_ROWS)
        return false;
    (void)survey_next(head->splitter, &scan);
    for (size_t row = 1; row < ENOUGH_ROWS && survey_next(head->splitter, &scan); row++) {
        struct field cell = head->splitter->fields[0];
        if (cell.size > 0 && strspn(cell.text, "-0123456789") >= cell.size)
            return false;
    }
    return true;
}

static bool take_header(struct head *head, struct scan header) {
    head->layout->has_header = true;
    head->layout->header = head->layout->data = header;
    (void)survey_next(head->splitter, &head->layout->data);
    return true;
}

static bool take_named_header(struct head *head) {
    const struct splitter *splitter = head->splitter;
    struct scan scan = head->start;
    for (size_t i = 0; i < HEAD_ROWS; i++) {
        struct scan row = scan;
        if (!survey_next(head->splitter, &scan))
            break;
        if (splitter->count >= head->filled && (!splitter->is_comment || spans_the_data(head)) &&
            columns_are_named_in(head->reading, splitter->fields, splitter->count))
            return take_header(head, row);
    }
    return false;
}

/* What stands above the first numbers. Each has a line of 0 if there is none. */
struct above {
    struct scan header;  /* the first that could be one, in the last run of text */
    struct scan text;    /* the last line of that run */
    struct scan comment; /* the last, if it could be a header */
    struct scan data;    /* the first row after the text, though it may have no reading */
};

static struct above look_above(struct head *head) {
    const struct splitter *splitter = head->splitter;
    struct above above = {0};
    bool is_in_run = false;
    for (struct scan scan = head->start, row = scan;
         row.line < head->survey.first.line && survey_next(head->splitter, &scan); row = scan) {
        struct scan candidate = could_be_header(head) ? row : (struct scan){0};
        /* In a lone column, pandas writes an empty cell as "". */
        bool is_empty_cell = head->survey.width == 1 && *row.at == '"';
        if (splitter->is_comment || (splitter_filled(splitter) == 0 && !is_empty_cell)) {
            if (splitter->is_comment && head->filled > 1)
                above.comment = candidate;
            is_in_run = false;
        } else if (is_data(head) && tally_row(head).words == 0) {
            above.data = above.data.line ? above.data : row;
        } else {
            if (!is_in_run || !above.header.line)
                above.header = candidate;
            above.text = row;
            above.data = (struct scan){0};
            is_in_run = true;
        }
    }
    return above;
}

static bool find_header(struct head *head, struct error *error) {
    if (take_named_header(head))
        return true;
    struct above above = look_above(head);
    if (above.header.line)
        return take_header(head, above.header);
    if (above.text.line)
        return doubt_header(head, above.text, error);
    if (above.comment.line)
        return take_header(head, above.comment);
    struct scan first = head->survey.first;
    (void)survey_next(head->splitter, &first);
    head->layout->data = above.data.line ? above.data : head->survey.first;
    return (tally_row(head).words == 0 && !could_be_numbered_header(head) &&
            !could_name_the_index(head) && !is_zero_above_fractions(head)) ||
           doubt_header(head, head->survey.first, error);
}

/* R's write.table numbers the rows, and has no name for that column. */
static bool take_header_of_r(struct head *head) {
    struct layout *layout = head->layout;
    struct scan header = head->reading->knows_header ? layout->header : head->start;
    struct scan below = header;
    layout->has_row_names = header.at && *header.at == '"' && survey_next(head->splitter, &below) &&
                            head->splitter->count + 1 == head->filled &&
                            strncmp(below.at, "\"1\"", strlen("\"1\"")) == 0;
    if (layout->has_row_names)
        layout->contents[0] = CONTENT_OTHER;
    return layout->has_row_names && take_header(head, header);
}

/* The header settles how many columns there are, since rows may end in a delimiter. */
static void fit_to_header(struct head *head) {
    struct layout *layout = head->layout;
    size_t named = 0;
    if (layout->has_header) {
        struct scan header = layout->header;
        (void)survey_next(head->splitter, &header);
        named = splitter_filled(head->splitter);
        layout->width = max_u64(named, head->filled);
    }
    for (size_t i = head->survey.width; i < layout->width; i++)
        layout->contents[i] = CONTENT_OTHER;
}

static bool lay_out(struct head *head, struct error *error) {
    struct layout *layout = head->layout;
    splitter_set_delimiter(head->splitter, head->survey.delimiter);
    layout->width = head->survey.width;
    head->filled = 0;
    if (!head->reading->knows_header)
        layout->has_header = false;
    if (!classify_columns(head, error) ||
        (!take_header_of_r(head) && !head->reading->knows_header && !find_header(head, error)))
        return false;
    fit_to_header(head);
    return true;
}

/* Lines such as 1,5 are one number or two, unless a header or --column says two. */
static bool settle_commas(struct head *head, struct error *error) {
    const struct reading *reading = head->reading;
    struct survey whole = survey_with(head->splitter, head->start, NO_DELIMITER);
    if (whole.rows < head->survey.rows)
        return lay_out(head, error);
    bool is_laid_out = lay_out(head, error);
    bool wants_more = reading->time || reading_lists_channels(reading) ||
                      (reading->columns && strtoull(reading->columns, NULL, 10) > 1);
    if (is_laid_out && head->layout->has_header) {
        struct scan header = head->layout->header;
        (void)survey_next(head->splitter, &header);
        if (head->splitter->count > 1)
            return true;
    } else if (wants_more && !reading->decimal_mark) {
        return is_laid_out;
    }
    struct scan first = head->survey.first;
    (void)survey_next(head->splitter, &first);
    head->survey = whole;
    if (reading->decimal_mark)
        return lay_out(head, error);
    return FAIL(
        error, ERROR_BAD_INPUT,
        "line %" PRIu64 " may be one number or several: '%s'. Give --decimal comma if the "
        "comma is decimal, --decimal point if it sets thousands apart, or --delimiter comma "
        "if it separates columns",
        head->splitter->line, excerpt_of(head->splitter->text).text);
}

/* With no numbers to go by, the rows below the first say best what is wrong. */
static bool refuse_words(struct head *head, struct source *source, struct error *error) {
    struct scan scan = head->start;
    struct field shown = {0};
    uint64_t line = 0;
    enum split split = SPLIT_NOTHING;
    struct field text;
    for (int seen = 0; seen < 2 && (split = scan_line(&scan, &text)) == SPLIT_DONE;) {
        if (strspn(text.text, " \t") < text.size && text.text[0] != '#') {
            shown = text;
            line = scan.line - 1;
            seen++;
        }
    }
    if (line > 0)
        return FAIL(error, ERROR_BAD_INPUT,
                    "no numbers were found, and line %" PRIu64 " is not a number: '%s'", line,
                    excerpt_of(shown).text);
    if ((split == SPLIT_NUL || scan.at == source->bytes) &&
        !scan_finish(&scan, split, source, error))
        return false;
    return scan.is_final || FAIL(error, ERROR_BAD_INPUT, "no numbers were found in the first MiB");
}

/* Takes the header that the user gave, and says whether the buffer reaches it. */
static bool skip_to_data(struct head *head, const struct source *source) {
    struct layout *layout = head->layout;
    head->start = scan_of(source, 1);
    struct field line;
    layout->has_header = head->reading->header_line > 0;
    while (head->start.line <= max_u64(head->reading->header_line, head->reading->header_end)) {
        if (head->start.line == head->reading->header_line)
            layout->header = head->start;
        if (scan_line(&head->start, &line) != SPLIT_DONE)
            return false;
    }
    layout->data = head->start;
    return true;
}

/* Only the delimiter tells whether a quoted name carries the given header past its line. */
static void survey_data(struct head *head) {
    head->survey = survey_best(head->splitter, head->start, head->reading->delimiter);
    struct scan header = head->layout->header;
    splitter_set_delimiter(head->splitter, head->survey.delimiter);
    if (!head->layout->has_header || !survey_next(head->splitter, &header) ||
        header.line <= head->start.line)
        return;
    head->layout->data = head->start = header;
    head->survey = survey_with(head->splitter, head->start, head->survey.delimiter);
}

static bool read_head(struct head *head, struct source *source, struct error *error) {
    for (;;) {
        bool is_all = source->at_end || source->size == SOURCE_CAPACITY;
        if (skip_to_data(head, source)) {
            survey_data(head);
            if (is_all || survey_is_enough(&head->survey))
                return true;
        } else if (is_all) {
            return FAIL(error, ERROR_BAD_INPUT,
                        "--header %" PRIu64 " is past the file's end or its first MiB",
                        max_u64(head->reading->header_line, head->reading->header_end));
        }
        if (!source_fill(source, error))
            return false;
    }
}

bool layout_find(struct layout *layout, struct source *source, const struct reading *reading,
                 struct splitter *splitter, struct error *error) {
    struct head head = {reading, splitter, .layout = layout};
    *layout = (struct layout){.contents = calloc(SOURCE_CAPACITY + 1, 1)};
    if (!layout->contents)
        return FAIL_NO_MEMORY(error);
    if (!read_head(&head, source, error))
        return false;
    if (head.survey.rows == 0) {
        *layout = (struct layout){1, layout->contents, .data = head.start};
        return refuse_words(&head, source, error) &&
               (!(reading->columns || reading->time) ||
                FAIL(error, ERROR_BAD_INPUT, "the file has no rows, and so no columns"));
    }
    bool has_loose_commas = head.survey.delimiter == ',' && !reading->delimiter;
    return has_loose_commas ? settle_commas(&head, error) : lay_out(&head, error);
}
