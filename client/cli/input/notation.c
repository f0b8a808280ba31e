#include "client/cli/input/notation.h"

#include <ctype.h>

#include "client/cli/input/survey.h"

/* What cells say of their decimal mark. A doubtful one, as in 1,234, may set thousands apart. */
struct marks {
    bool sure_point, sure_comma, doubtful_point, doubtful_comma, none;
};

static void marks_add(struct marks *marks, struct field field) {
    bool has_point = memchr(field.text, '.', field.size);
    bool has_comma = memchr(field.text, ',', field.size);
    if (!has_point && !has_comma) {
        marks->none |= field.size > 0 && isdigit((uint8_t)field.text[field.size - 1]);
        return;
    }
    bool fits_point = number_fits(field, (struct notation){'.', true});
    bool fits_comma = number_fits(field, (struct notation){',', true});
    marks->sure_point |= fits_point && !fits_comma;
    marks->sure_comma |= fits_comma && !fits_point;
    marks->doubtful_point |= fits_point && fits_comma && has_point;
    marks->doubtful_comma |= fits_point && fits_comma && has_comma;
}

/* Returns 0 if there is nothing to go by, or it is a toss-up. Semicolons are the delimiter where
 * the comma is decimal, so among them it is a point that needs proof. */
static char choose_mark(struct marks marks, char delimiter) {
    if (marks.sure_point || marks.sure_comma)
        return marks.sure_point ? '.' : ',';
    if (delimiter != ';')
        return marks.doubtful_point && !marks.doubtful_comma ? '.' : 0;
    if (marks.doubtful_comma)
        return ',';
    return marks.doubtful_point && !marks.none ? '.' : 0;
}

/* Of the columns that are read, or else of all. */
static struct marks find_marks(const struct series *series, struct splitter *splitter,
                               struct scan scan, bool takes_all) {
    struct marks marks = {0};
    for (size_t row = 0;
         row < HEAD_ROWS && !marks.sure_point && !marks.sure_comma && survey_next(splitter, &scan);
         row++) {
        size_t count = takes_all ? splitter->count : series->channel_count;
        for (size_t i = 0; i < count && !splitter->is_comment; i++) {
            uint64_t column = takes_all ? i : series->channels[i].column;
            if (column < splitter->count)
                marks_add(&marks, splitter->fields[column]);
        }
    }
    return marks;
}

struct notation notation_find(const struct series *series, struct splitter *splitter,
                              struct scan scan) {
    char delimiter = splitter->delimiter;
    if (series->reading.decimal_mark)
        return (struct notation){series->reading.decimal_mark, true};
    if (delimiter == NO_DELIMITER)
        return (struct notation){'.', false};
    struct marks marks = find_marks(series, splitter, scan, false);
    /* Beside a column of decimal commas, 1.234 is no fraction. */
    if (marks.doubtful_point && !marks.sure_point && !marks.sure_comma)
        marks.sure_comma = find_marks(series, splitter, scan, true).sure_comma;
    return (struct notation){choose_mark(marks, delimiter), false};
}

bool notation_settle(struct notation *notation, struct field cell, char delimiter) {
    struct marks marks = {.none = true};
    marks_add(&marks, cell);
    notation->mark = choose_mark(marks, delimiter);
    return notation->mark || !(marks.doubtful_point || marks.doubtful_comma);
}
