/* Each method's parameters and result columns. */
#include "protocol/method.h"

#include <inttypes.h>

#include "protocol/util.h"

#define INTEGER(field, least, most, preset)                                                        \
    PARAM_INTEGER, offsetof(union params, field), {.integer = (least)}, {.integer = (most)},       \
        {.integer = (preset)}, NULL,
#define REAL(field, least, most, preset)                                                           \
    PARAM_REAL, offsetof(union params, field), {.real = (least)}, {.real = (most)},                \
        {.real = (preset)}, NULL,

#define FLAG(field) PARAM_FLAG, offsetof(union params, field), {0}, {.integer = 1}, {0}, NULL,
/* The first word is the default. */
#define CHOICE(field, words) PARAM_CHOICE, offsetof(union params, field), {0}, {0}, {0}, words,

static bool check_lengths(const struct length_limits *lengths, struct error *error) {
    if (lengths->min <= lengths->max)
        return true;
    return FAIL(error, ERROR_BAD_PARAMETER, "min (%" PRIu64 ") must not exceed max (%" PRIu64 ")",
                lengths->min, lengths->max);
}

static struct columns statistics_if(bool is_wanted) {
    static const struct column columns[] = {
        {"min", COLUMN_REAL, 8, false},      {"max", COLUMN_REAL, 8, false},
        {"mean", COLUMN_REAL, 8, false},     {"variance", COLUMN_REAL, 8, false},
        {"missing", COLUMN_COUNT, 8, false},
    };
    return (struct columns){columns, is_wanted ? COUNT_OF(columns) : 0};
}

static const struct param window_params[] = {
    {"window", "samples in the window that follows a jump",
     INTEGER(window.window, 1, WINDOW_LIMIT, 32)},
    {"threshold", "how large the jump and the variance must be", REAL(window.threshold, 0, 1, 0.1)},
    {"min", "shortest chunk, in samples", INTEGER(window.lengths.min, 1, LENGTH_LIMIT, 1)},
    {"max", "longest chunk, in samples",
     INTEGER(window.lengths.max, 1, LENGTH_LIMIT, LENGTH_LIMIT)},
    {"stats", "add each chunk's min, max, mean, variance and missing samples", FLAG(window.stats)},
};

static bool check_window(const union params *params, struct error *error) {
    return check_lengths(&params->window.lengths, error);
}

static struct columns window_columns(const union params *params) {
    return statistics_if(params->window.stats);
}

const struct method methods[METHOD_COUNT] = {
    [METHOD_WINDOW] = {"window", "cut a series where a jump opens a volatile window", INPUT_NUMBERS,
                       window_params, COUNT_OF(window_params), check_window, window_columns},
};
