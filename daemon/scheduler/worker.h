/* Runs tiles. Private to this folder; call with the lock held. */
#pragma once

#include "daemon/scheduler/queue.h"

/* Starts a thread for each slot of the device, unless the lane has them. */
bool workers_start(struct lane *lane, struct device *device, struct error *error);
/* Call without the lock, once the scheduler is stopping. */
void workers_join(struct lane *lane);

/* Whether a worker has been at its tile since before that time. */
bool workers_are_late(const struct lane *lane, uint64_t cutoff);
/* Fails the jobs whose tiles are running. */
void workers_fail_jobs(const struct lane *lane, const struct error *error);

/* Runs a job's next tile in the calling thread. Lets go of the lock meanwhile. */
void worker_run_here(struct job *job, const struct bench *bench);
