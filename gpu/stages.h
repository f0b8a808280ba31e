/* What a method gives the planner and the pipeline. */
#pragma once

#include "gpu/driver.h"

struct memory_cost {
    uint64_t fixed_bytes;
    uint64_t bits_per_element;
};

/* The worst case, results included; the planner adds the input. */
struct footprint {
    struct memory_cost device, host;
};

struct stages {
    struct footprint (*footprint)(const struct recipe *recipe);
    /* Needs nothing from other tiles. Unless selection is chained, it leaves the tile's cuts. */
    bool (*mark)(struct slot *slot, struct tile *tile, struct error *error);
    /* Runs on an input's tiles in order, if selection is chained, and leaves the cuts. The carry
     * is meaningless where the first segment begins its input. */
    bool (*select)(struct slot *slot, struct tile *tile, union carry *carry, struct error *error);
    /* If the recipe has columns that selection has not filled. Like marking, it needs nothing from
     * other tiles and may refuse. It may be the one to leave the cuts, which keeps that work out of
     * the selection's turn. */
    bool (*describe)(struct slot *slot, struct tile *tile, struct error *error);
    /* Completes the columns with what depends on earlier tiles, on an input's tiles in order. It
     * must be quick. `tally` has the size that the traits ask for, is zero at the start of a job,
     * and is all that passes from one tile to the next. */
    bool (*join)(struct slot *slot, struct tile *tile, void *tally, struct error *error);
};

struct traits {
    /* The context of a decision, in elements. `ahead` is at least 1, so that an input's last
     * element waits for the news that it is the last. */
    uint64_t behind, ahead;
    /* How many values an input has beyond its elements. `ahead` includes them. */
    uint64_t spare;
    bool is_chained;        /* a cut depends on the one before it */
    size_t tally_size;      /* 0 if there is nothing to join */
    double cpu_nanoseconds; /* for one element on one core, roughly */
    double gpu_nanoseconds; /* for one from host memory, if the link is not what bounds it */
};

struct cdc_format;

struct method_stages {
    struct traits (*traits)(const struct recipe *recipe);
    const struct stages *on[BACKEND_COUNT];
    /* Only if its stages are those of gpu/cdc/. */
    void (*format)(const struct recipe *recipe, struct cdc_format *format);
};

const struct method_stages *method_stages_of(const struct recipe *recipe);
struct traits traits_of(const struct recipe *recipe);
const struct stages *stages_of(const struct recipe *recipe, const struct driver *driver);
