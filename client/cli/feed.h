/* Gives one series to the daemon, as a job. */
#pragma once

#include "client/cli/flags.h"
#include "client/cli/input/series.h"
#include "client/cli/plot/plot.h"
#include "client/gpuchunk.h"

struct feed {
    const struct flags *flags;
    struct series *series;
    struct plot *plot; /* sees what is read, if there is one */
    bool is_open;      /* there is more to send */
};

/* Each fails with the cause, whether it lies in the series or in the library. `job` is the caller's
 * to free even then, and the series must outlive it. */
bool feed_start(struct feed *feed, gpuchunk_client *client, const gpuchunk_options *options,
                gpuchunk_job **job, struct error *error);
/* Reads once, and sends that. The job must be GPUCHUNK_SENT. */
bool feed_more(struct feed *feed, gpuchunk_job *job, struct error *error);
