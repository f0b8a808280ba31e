/* Checks chunks' statistics against two plain passes in extended precision. */
#pragma once

#include "tests/methods/runner.h"
#include "tests/methods/series.h"

/* Before the trial runs: makes room for its columns, if it has any. */
void statistics_expect(struct trial *trial, const struct series *series);

/* Afterwards: checks and frees them. */
void statistics_check(struct trial *trial, const struct series *series, const uint64_t *ends,
                      uint64_t count);
