/* Seeded series of every number type, shaped to upset a fast path. */
#pragma once

#include <stdint.h>

#include "protocol/params.h"

enum shape {
    SHAPE_NOISE,
    SHAPE_BURSTS,
    SHAPE_BORDERLINE, /* the variance hovers about threshold * mean */
    SHAPE_QUANTISED,  /* few levels, so both tests tie often */
    SHAPE_ALTERNATING,
    SHAPE_PERIODIC,
    SHAPE_PLATEAUS,
    SHAPE_OFFSET,
    SHAPE_WALK,
    SHAPE_SCALED, /* huge or tiny throughout */
    SHAPE_OUTLIERS,
    SHAPE_MISSING,
    SHAPE_BITS, /* any bit pattern */
    SHAPE_COUNT,
};

struct series {
    uint64_t length;
    void *elements;
    double *values; /* the same, decoded without the back ends' help */
};

uint64_t random_below(uint64_t *state, uint64_t limit);

/* Events are spaced, and borderline variances set, to suit `window` with these parameters. */
struct series series_new(uint64_t *state, const struct recipe *recipe, enum shape shape,
                         uint64_t length);
void series_free(struct series *series);
