/* `window` as its definition reads, sharing no code with the back ends. */
#pragma once

#include <stdint.h>

#include "protocol/params.h"

/* Writes the end of each chunk, at most `length` of them, and returns how many. */
uint64_t oracle_window(const double *x, uint64_t length, const struct window_params *params,
                       uint64_t *ends);
