/* The CPU's vector loop for statistics. */
#pragma once

#include "gpu/cpu/isa.h"
#include "gpu/stats/summary.h"
#include "gpu/tile.h"

/* Of the segment's elements [first, limit), however many. */
typedef struct summary stats_summariser(enum dtype dtype, const struct segment *segment,
                                        uint64_t first, uint64_t limit);
stats_summariser ISA_COPIES(stats_summarise);
