/* The kinds of panel, each drawn from a trace. */
#pragma once

#include "client/cli/plot/frame.h"
#include "client/cli/plot/trace.h"

struct panel {
    FILE *file;
    size_t number;
    const char *name;
    const struct trace *trace;
};

/* The trace's marks are the cuts between chunks. `units` is what the axis counts. */
void draw_series(struct panel panel, const struct axis *axis, const char *units);
/* The trace has a sample for each chunk. */
void draw_weights(struct panel panel, uint64_t budget);
/* The trace has a mark at each chunk's size. */
void draw_sizes(struct panel panel, uint64_t bytes);
