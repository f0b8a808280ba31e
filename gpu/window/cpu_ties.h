/* Decides ties on the CPU by the exact rule. Periodic data can tie everywhere, so a window that
 * repeats a recent one takes its verdict instead. */
#pragma once

#include "gpu/tile.h"

enum {
    REMEMBERED_TIES = 64
};

struct tie_judge {
    const struct recipe *recipe;
    const struct segment *segment;
    double *samples; /* room for a window */
    uint64_t steps;  /* spent on the rule so far */

    /* Zero these for each segment. */
    uint64_t count;
    uint64_t starts[REMEMBERED_TIES];
    bool verdicts[REMEMBERED_TIES];
    /* The last tie repeated the one `lag` ties and `period` samples before it. */
    uint64_t lag, period;
};

/* Starts must ascend within a segment. */
bool tie_judge_decide(struct tie_judge *judge, uint64_t start);
