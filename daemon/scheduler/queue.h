/* The order in which jobs get tiles. Private to this folder; all of it needs the lock held. */
#pragma once

#include "daemon/scheduler/scheduler.h"

enum {
    JOBS_PER_TILE = 64
};

/* A tile, and the jobs that have a share in it. */
struct assignment {
    struct tile tile;
    struct share *shares[JOBS_PER_TILE];
    int share_count;
};

struct lane *queue_lane_of(const struct job *job);

/* Call after any change to whether a job can run. */
void queue_update(struct job *job);

/* Cuts a tile from one job, or from whichever are next in the lane. False if there is none. */
bool queue_cut_job(struct job *job, const struct bench *bench, struct assignment *assignment);
bool queue_cut_next(struct lane *lane, const struct bench *bench, struct assignment *assignment);

/* Gives a share its piece, or takes the share from its job's list. */
void queue_finish_share(struct share *share, struct piece *piece);
void queue_remove_share(struct share *share);

/* Gives up a share and all after it. */
void queue_abandon(struct job *job, struct share *first);
void queue_fail(struct job *job, const struct error *error);
void queue_fail_and_wake(struct job *job, const struct error *error);
