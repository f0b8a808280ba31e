#include "client/cli/input/survey.h"

#include <ctype.h>
#include <stdlib.h>

#include "client/cli/input/number.h"
#include "protocol/util.h"

bool survey_next(struct splitter *splitter, struct scan *scan) {
    enum split split = splitter_next(splitter, scan);
    if (split != SPLIT_BAD_QUOTE && split != SPLIT_OPEN_QUOTE)
        return split == SPLIT_DONE;
    splitter->count = 1;
    return scan_line(scan, &splitter->fields[0]) == SPLIT_DONE;
}

static bool has_a_number(const struct splitter *splitter) {
    for (size_t i = 0; i < splitter->count && !splitter->is_comment; i++)
        if (number_is_possible(splitter->fields[i]))
            return true;
    return false;
}

struct survey survey_with(struct splitter *splitter, struct scan start, char delimiter) {
    struct survey each[HEAD_ROWS]; /* for each width */
    size_t count = 0;
    struct survey best = {delimiter, .first = start};
    splitter_set_delimiter(splitter, delimiter);
    struct scan scan = start;
    for (size_t seen = 0; seen < HEAD_ROWS; seen += !splitter->is_comment) {
        struct scan row = scan;
        if (!survey_next(splitter, &scan))
            break;
        if (!has_a_number(splitter))
            continue;
        size_t i = 0;
        while (i < count && each[i].width != splitter->count)
            i++;
        if (i == count)
            each[count++] = (struct survey){delimiter, splitter->count, .first = row};
        if (++each[i].rows > best.rows)
            best = each[i];
    }
    return best;
}

static bool ends_in_comma(struct field cell) {
    return cell.size > 0 && cell.text[cell.size - 1] == ',';
}

/* As in 1,<tab>2. */
static bool tabs_are_padding(struct splitter *splitter, struct scan row) {
    splitter_set_delimiter(splitter, '\t');
    (void)survey_next(splitter, &row);
    for (size_t i = 0; i + 1 < splitter->count; i++)
        if (!ends_in_comma(splitter->fields[i]))
            return false;
    return true;
}

/* As in 12:30 1,5 under no header that has a comma. */
static bool commas_are_decimal(struct splitter *splitter, struct scan start, struct scan row) {
    splitter_set_delimiter(splitter, BLANKS);
    if (memchr(start.at, ',', (size_t)(row.at - start.at)) || !survey_next(splitter, &row))
        return false;
    for (size_t i = 0; i < splitter->count; i++) {
        struct field cell = splitter->fields[i];
        bool is_time = isdigit((uint8_t)cell.text[0]) && !memchr(cell.text, ',', cell.size);
        if (!is_time && (ends_in_comma(cell) || !number_is_possible(cell)))
            return false;
    }
    return splitter->count > 1;
}

static bool is_outdone(struct splitter *splitter, struct scan start, const struct survey *survey) {
    if (survey->delimiter == '\t')
        return tabs_are_padding(splitter, survey->first);
    return survey->delimiter == ',' && commas_are_decimal(splitter, start, survey->first);
}

struct survey survey_best(struct splitter *splitter, struct scan start, char given) {
    /* Commas and blanks are also found within cells, so they come late. */
    static const char delimiters[] = {'\t', ';', '|', ',', BLANKS, NO_DELIMITER};
    if (given)
        return survey_with(splitter, start, given);
    struct survey surveys[COUNT_OF(delimiters)] = {0};
    size_t most = 0;
    for (size_t i = 0; i < COUNT_OF(delimiters); i++) {
        if (strchr(start.at, delimiters[i]))
            surveys[i] = survey_with(splitter, start, delimiters[i]);
        most = max_u64(most, surveys[i].rows);
    }
    const struct survey *undivided = &surveys[COUNT_OF(surveys) - 1];
    for (const struct survey *survey = surveys; survey < undivided; survey++)
        if (survey->width > 1 && 2 * survey->rows > most && !is_outdone(splitter, start, survey))
            return *survey;
    return *undivided;
}

bool survey_begins_with_zero(const struct survey *survey) {
    const char *first = survey->first.at;
    return survey->first.line == 1 && first[0] == '0' && strchr("\r\n", first[1]);
}

bool survey_is_enough(const struct survey *survey) {
    bool begins_with_a_number = survey->width == 1 && survey->first.line == 1;
    return survey->rows >= ENOUGH_ROWS ||
           (begins_with_a_number && !survey_begins_with_zero(survey));
}
