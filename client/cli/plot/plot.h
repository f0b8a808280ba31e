/* --plot: gathers samples and cuts as they pass, and draws each channel when its job has ended. */
#pragma once

#include "client/cli/arguments.h"
#include "client/cli/portion.h"

struct plot;

/* The SVG goes to `fd`, which stays the caller's. Returns NULL, with errno set, on failure. */
struct plot *plot_new(const struct arguments *arguments, int fd);
/* Fails with errno set. */
bool plot_finish(struct plot *plot);
void plot_free(struct plot *plot);

/* Call before a job for the series' current channel starts, or starts again. */
bool plot_begin_channel(struct plot *plot, const struct series *series, struct error *error);
/* Call with each block that is read. */
void plot_add_samples(struct plot *plot, struct series *series, struct block block);
/* Reads any samples that these cuts cover and that only the daemon has seen. */
bool plot_add_cuts(struct plot *plot, const struct portion *portion, struct error *error);
