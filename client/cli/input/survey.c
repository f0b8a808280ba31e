#include "client/cli/input/survey.h"

#include <stdlib.h>

#include "client/cli/input/number.h"
#include "protocol/util.h"

enum {
    ENOUGH_ROWS = 32
};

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
        if (survey->width > 1 && 2 * survey->rows > most)
            return *survey;
    return *undivided;
}

bool survey_is_enough(const struct survey *survey) {
    bool begins_with_a_number = survey->width == 1 && survey->first.line == 1;
    return survey->rows >= ENOUGH_ROWS || begins_with_a_number;
}
