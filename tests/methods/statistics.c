#include "tests/methods/statistics.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "tests/methods/cases.h"

enum {
    LOW,
    HIGH,
    MEAN,
    VARIANCE,
    MISSING
};

void statistics_expect(struct trial *trial, const struct series *series) {
    for (size_t i = 0; i < recipe_columns(&trial->recipe).count; i++)
        trial->columns[i] = malloc((series->length + 1) * sizeof(double));
}

static void check_near(const struct trial *trial, int column, uint64_t chunk, long double expected,
                       long double tolerance) {
    double found = ((const double *)trial->columns[column])[chunk];
    if (found != (double)expected && !(isnan(found) && isnan(expected)) &&
        !(fabsl(found - expected) <= tolerance))
        fail_msg("column %d of chunk %" PRIu64 " (%s, venue %d) is %.17g, not %.17Lg", column,
                 chunk, dtype_name(trial->recipe.dtype), trial->venue, found, expected);
}

static void check_chunk(const struct trial *trial, uint64_t chunk, const double *x,
                        uint64_t length) {
    double low = NAN;
    double high = NAN;
    uint64_t count = 0;
    for (uint64_t i = 0; i < length; i++) {
        low = isfinite(x[i]) ? fmin(low, x[i]) : low;
        high = isfinite(x[i]) ? fmax(high, x[i]) : high;
        count += isfinite(x[i]) != 0;
    }
    long double above = 0;
    long double variance = 0;
    for (uint64_t i = 0; i < length; i++)
        above += isfinite(x[i]) ? (long double)x[i] - low : 0;
    above /= count;
    for (uint64_t i = 0; i < length; i++)
        variance += isfinite(x[i]) ? powl((long double)x[i] - low - above, 2) : 0;
    variance /= count;

    check_near(trial, LOW, chunk, low, 0);
    check_near(trial, HIGH, chunk, high, 0);
    /* An offset may cost the mean its last digit, and the variance nothing. */
    check_near(trial, MEAN, chunk, low + above,
               ((long double)high - low) * 1e-13 + fabsl(low + above) * DBL_EPSILON + DBL_MIN);
    check_near(trial, VARIANCE, chunk, variance, variance * 1e-10 + 1e-300);
    assert_int_equal(((const uint64_t *)trial->columns[MISSING])[chunk], length - count);
}

void statistics_check(struct trial *trial, const struct series *series, const uint64_t *ends,
                      uint64_t count) {
    for (uint64_t k = 0; trial->columns[0] && trial->form != CUTS_COUNT && k < count; k++) {
        uint64_t start = k ? ends[k - 1] : 0;
        check_chunk(trial, k, series->values + start, ends[k] - start);
    }
    for (size_t i = 0; i < COLUMN_LIMIT; i++) {
        free(trial->columns[i]);
        trial->columns[i] = NULL;
    }
}
