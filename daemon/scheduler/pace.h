/* Waking a thread costs as much as a small job. So while such jobs come in quick succession, a
 * thread polls briefly for the next before it sleeps. */
#pragma once

#include "gpu/pool.h"

enum {
    PACE_NANOSECONDS = 100000,
    /* With fewer cores, polling takes one that the client needs. */
    PACE_LEAST_CORES = 4,
};

struct pace {
    uint64_t last_job_at, poll_until;
};

static inline void pace_note_small_job(struct pace *pace, const struct pool *pool) {
    uint64_t now = device_clock();
    if (now - pace->last_job_at < 2 * (uint64_t)PACE_NANOSECONDS &&
        pool->options.threads >= PACE_LEAST_CORES)
        pace->poll_until = now + PACE_NANOSECONDS;
    pace->last_job_at = now;
}

static inline bool pace_is_brisk(const struct pace *pace) {
    return device_clock() < pace->poll_until;
}
