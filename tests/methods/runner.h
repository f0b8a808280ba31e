/* Runs a job through the real scheduler and pipeline, with no socket in between. */
#pragma once

#include "daemon/scheduler/scheduler.h"

enum venue {
    ON_CPU,
    ON_GPU,
    ON_GPU_PINNED,
    ON_GPU_RESIDENT,
};

struct trial {
    enum venue venue;
    struct recipe recipe;
    enum cuts_form form;
    uint64_t tile; /* the most positions in one; 0 for the planner's choice */
    const void *data;
    uint64_t item_count;
    const uint64_t *lengths; /* in elements; the items follow one another */
    /* Where the recipe's columns go, for each chunk or each item; those that are null are dropped.
     */
    void *columns[COLUMN_LIMIT];
    const uint8_t *flags;
    struct error *errors; /* for each item, if any may fail; they must start out zeroed */
};

void runner_start(void);
void runner_stop(void);
bool runner_has_gpu(void);

/* Writes the ends, counted from the start of the data, unless the form is CUTS_COUNT. Returns how
 * many there are. */
uint64_t runner_run(const struct trial *trial, uint64_t *ends);
