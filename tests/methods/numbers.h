/* What the tests of the methods that cut a series of numbers share. */
#pragma once

#include "tests/methods/cases.h"

/* Writes where the chunks end, and returns how many there are. */
typedef uint64_t series_oracle(const double *x, uint64_t length, const union params *params,
                               uint64_t *ends);

/* Mostly none. */
struct length_limits draw_length_limits(uint64_t *state);

/* Runs the trial on items of these lengths, and checks its cuts and statistics. */
void check_against(series_oracle *oracle, struct trial trial, const struct series *series,
                   const uint64_t *lengths, uint64_t number);
