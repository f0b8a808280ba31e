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

static bool check_order(const char *low_name, uint64_t low, const char *high_name, uint64_t high,
                        struct error *error) {
    return low <= high ||
           FAIL(error, ERROR_BAD_PARAMETER, "%s (%" PRIu64 ") must not exceed %s (%" PRIu64 ")",
                low_name, low, high_name, high);
}

static bool check_lengths(const struct length_limits *lengths, struct error *error) {
    return check_order("min", lengths->min, "max", lengths->max, error);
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
    return check_order("min-window", shift->min_window, "max-window", shift->max_window, error) &&
           check_power_of_two("min-window", shift->min_window, error) &&
           check_power_of_two("max-window", shift->max_window, error) &&
           check_lengths(&shift->lengths, error);
}

static struct columns shift_columns(const union params *params) {
    return statistics_if(params->shift.stats);
}

static const char *const digest_names[] = {
    [DIGEST_BLAKE3] = "blake3", [DIGEST_SHA256] = "sha256", [DIGEST_NONE] = "none", NULL};

static const struct param fastcdc_params[] = {
    {"min", "shortest chunk, in bytes", INTEGER(fastcdc.min, 64, MIB, 16 * KIB)},
    {"avg", "the length that chunks aim for", INTEGER(fastcdc.avg, 256, 4 * MIB, 64 * KIB)},
    {"max", "longest chunk, in bytes", INTEGER(fastcdc.max, KIB, 16 * MIB, 256 * KIB)},
    {"level", "how tightly lengths gather about avg", INTEGER(fastcdc.level, 0, 3, 1)},
    {"seed", "changes the gear table, and so the cuts", INTEGER(fastcdc.seed, 0, UINT64_MAX, 0)},
    {"digest", "each chunk's hash", CHOICE(fastcdc.digest, digest_names)},
};

static bool check_fastcdc(const union params *params, struct error *error) {
    const struct fastcdc_params *sizes = &params->fastcdc;
    return check_order("min", sizes->min, "avg", sizes->avg, error) &&
           check_order("avg", sizes->avg, "max", sizes->max, error);
}

static struct columns fastcdc_columns(const union params *params) {
    static const struct column digest = {"digest", COLUMN_DIGEST, 32, false};
    return (struct columns){&digest, params->fastcdc.digest != DIGEST_NONE};
}

static bool check_nothing(const union params *params, struct error *error) {
    (void)params, (void)error;
    return true;
}

static struct columns xet_columns(const union params *params) {
    static const struct column columns[] = {{"digest", COLUMN_XET_HASH, 32, false},
                                            {"file_hash", COLUMN_XET_HASH, 32, true}};
    (void)params;
    return (struct columns){columns, COUNT_OF(columns)};
}

static const char *const oversize_words[] = {"error", "alone", NULL};

static const struct param budget_params[] = {
    {"budget", "the most that a chunk may weigh; required",
     INTEGER(budget.budget, 1, INT64_MAX, 0)},
    {"offsets", "the input is running totals, such as a CSR row pointer", FLAG(budget.offsets)},
    {"oversize", "what an item over the budget is", CHOICE(budget.oversize, oversize_words)},
    {ACTIVE_PARAM, "a 0 or 1 for each item; adds each chunk's count of 1s", FLAG(budget.active)},
    {"pack-active", "items that are not active weigh nothing", FLAG(budget.pack_active)},
};

static bool check_budget(const union params *params, struct error *error) {
    if (params->budget.budget == 0)
        return FAIL(error, ERROR_BAD_PARAMETER, "the parameter 'budget' is required");
    return params->budget.active || !params->budget.pack_active ||
           FAIL(error, ERROR_BAD_PARAMETER, "pack-active needs the active flags");
}

static struct columns budget_columns(const union params *params) {
    static const struct column columns[] = {{"weight", COLUMN_COUNT, 8, false},
                                            {"active", COLUMN_COUNT, 8, false}};
    return (struct columns){columns, 1 + params->budget.active};
}

const struct method methods[METHOD_COUNT] = {
    [METHOD_WINDOW] = {"window", "cut a series where a jump opens a volatile window", INPUT_NUMBERS,
                       window_params, COUNT_OF(window_params), check_window, window_columns},
    [METHOD_SHIFT] = {"shift", "cut a series where its level or spread changes", INPUT_NUMBERS,
                      shift_params, COUNT_OF(shift_params), check_shift, shift_columns},
    [METHOD_FASTCDC] = {"fastcdc", "cut bytes by content, as FastCDC 2020 does", INPUT_BYTES,
                        fastcdc_params, COUNT_OF(fastcdc_params), check_fastcdc, fastcdc_columns},
    [METHOD_XET] = {"xet", "cut and hash bytes as Hugging Face's Xet storage does", INPUT_BYTES,
                    NULL, 0, check_nothing, xet_columns},
    [METHOD_BUDGET] = {"budget", "cut weighted items into the longest runs that fit a budget",
                       INPUT_INTEGERS, budget_params, COUNT_OF(budget_params), check_budget,
                       budget_columns},
};
