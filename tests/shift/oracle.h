/* The `shift` rule as docs/shift.md gives it: on the whole input at once, with no screen, and with
 * none of the back ends' code. */
#pragma once

#include "protocol/params.h"

/* Writes where the chunks end, and returns how many there are. */
uint64_t oracle_shift(const double *x, uint64_t length, const struct shift_params *params,
                      uint64_t *ends);
