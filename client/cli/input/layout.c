#include "client/cli/input/layout.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

#include "client/cli/input/header.h"
#include "client/cli/input/number.h"
#include "client/cli/input/survey.h"
#include "protocol/util.h"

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

static bool lay_out(struct head *head, struct error *error) {
    splitter_set_delimiter(head->splitter, head->survey.delimiter);
    head->layout->width = head->survey.width;
    head->filled = 0;
    return classify_columns(head, error) && header_find(head, error);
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

/* Rows such as 1,2 count as lone numbers too, so with as many short rows they outvote the comma.
 * But without --decimal they cannot be read that way. */
static void reconsider_commas(struct head *head) {
    if (head->survey.delimiter != NO_DELIMITER || head->reading->decimal_mark ||
        !strchr(head->start.at, ','))
        return;
    struct survey divided = survey_with(head->splitter, head->start, ',');
    if (divided.width > 1)
        head->survey = divided;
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
    reconsider_commas(&head);
    bool has_loose_commas = head.survey.delimiter == ',' && !reading->delimiter;
    return has_loose_commas ? settle_commas(&head, error) : lay_out(&head, error);
}
