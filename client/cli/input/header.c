#include "client/cli/input/header.h"

#include <ctype.h>
#include <inttypes.h>

#include "client/cli/input/number.h"
#include "protocol/util.h"

struct cells {
    uint32_t numbers, words;
};

/* What the splitter's row has in the columns of numbers. */
static struct cells tally_row(const struct head *head) {
    struct cells tally = {0};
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

bool header_could_be_numbered(const struct splitter *splitter) {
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

static bool guess_header(struct head *head, struct error *error) {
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
    return (tally_row(head).words == 0 && !header_could_be_numbered(head->splitter) &&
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
    if (layout->has_header) {
        struct scan header = layout->header;
        (void)survey_next(head->splitter, &header);
        layout->width = max_u64(splitter_filled(head->splitter), head->filled);
    }
    for (size_t i = head->survey.width; i < layout->width; i++)
        layout->contents[i] = CONTENT_OTHER;
}

bool header_find(struct head *head, struct error *error) {
    if (!head->reading->knows_header)
        head->layout->has_header = false;
    if (!take_header_of_r(head) && !head->reading->knows_header && !guess_header(head, error))
        return false;
    fit_to_header(head);
    return true;
}
