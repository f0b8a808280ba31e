/* Now and then, gives idle memory back and probes dropped GPUs again. */
#pragma once

#include "daemon/crew.h"
#include "gpu/pool.h"

struct upkeep {
    struct pool *pool;
    uint64_t idle_release_ms;
    uv_timer_t timer;
    struct crew crew;
    struct errand errand;
    atomic_bool is_running;
};

void upkeep_start(struct upkeep *upkeep, uv_loop_t *loop, struct pool *pool,
                  uint64_t idle_release_ms);
/* Blocks while a round is under way. */
void upkeep_stop(struct upkeep *upkeep);
