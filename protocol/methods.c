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

/* What the methods that cut a series of numbers share. */
/* clang-format off */
/* NOLINTBEGIN(bugprone-macro-parentheses): a member's name cannot have them */
#define SERIES_PARAMS(method)                                                                      \
    {"min", "shortest chunk, in samples", INTEGER(method.lengths.min, 1, LENGTH_LIMIT, 1)},        \
    {"max", "longest chunk, in samples",                                                           \
     INTEGER(method.lengths.max, 1, LENGTH_LIMIT, LENGTH_LIMIT)},                                  \
    {"stats", "add each chunk's min, max, mean, variance and missing samples", FLAG(method.stats)}
/* NOLINTEND(bugprone-macro-parentheses) */
/* clang-format on */

static const struct param window_params[] = {
    {"window", "samples in the window that follows a jump",
     INTEGER(window.window, 1, WINDOW_LIMIT, 32)},
    {"threshold", "how large the jump and the variance must be", REAL(window.threshold, 0, 1, 0.1)},
    SERIES_PARAMS(window),
};

static bool check_window(const union params *params, struct error *error) {
    return check_lengths(&params->window.lengths, error);
}

static struct columns window_columns(const union params *params) {
    return statistics_if(params->window.stats);
}

static const struct param shift_params[] = {
    {"threshold", "the score that a change must exceed", REAL(shift.threshold, 0, 1e6, 30)},
    {"min-window", "fewest samples compared on each side; a power of two",
     INTEGER(shift.min_window, 4, SHIFT_WINDOW_LIMIT, 8)},
    {"max-window", "most samples compared on each side; a power of two",
     INTEGER(shift.max_window, 4, SHIFT_WINDOW_LIMIT, 128)},
    SERIES_PARAMS(shift),
};

static bool check_power_of_two(const char *name, uint64_t value, struct error *error) {
    return (value & (value - 1)) == 0 ||
           FAIL(error, ERROR_BAD_PARAMETER, "%s must be a power of two, not %" PRIu64, name, value);
}

static bool check_shift(const union params *params, struct error *error) {
    const struct shift_params *shift = &params->shift;
    if (shift->min_window > shift->max_window)
        return FAIL(error, ERROR_BAD_PARAMETER,
                    "min-window (%" PRIu64 ") must not exceed max-window (%" PRIu64 ")",
                    shift->min_window, shift->max_window);
    return check_power_of_two("min-window", shift->min_window, error) &&
           check_power_of_two("max-window", shift->max_window, error) &&
           check_lengths(&shift->lengths, error);
}

static struct columns shift_columns(const union params *params) {
    return statistics_if(params->shift.stats);
}

const struct method methods[METHOD_COUNT] = {
    [METHOD_WINDOW] = {"window", "cut a series where a jump opens a volatile window", INPUT_NUMBERS,
                       window_params, COUNT_OF(window_params), check_window, window_columns},
    [METHOD_SHIFT] = {"shift", "cut a series where its level or spread changes", INPUT_NUMBERS,
                      shift_params, COUNT_OF(shift_params), check_shift, shift_columns},
};
