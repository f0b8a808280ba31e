#include "daemon/upkeep.h"

#include <malloc.h>

enum {
    RETRY_MILLISECONDS = 60000
};

static void maintain(struct errand *errand) {
    struct upkeep *upkeep = CONTAINER_OF(errand, struct upkeep, errand);
    pool_maintain(upkeep->pool, device_clock_ago(upkeep->idle_release_ms),
                  device_clock_ago(RETRY_MILLISECONDS));
    malloc_trim(0);
    upkeep->is_running = false;
}

static void on_timer(uv_timer_t *timer) {
    struct upkeep *upkeep = timer->data;
    if (!atomic_exchange(&upkeep->is_running, true))
        crew_send(&upkeep->crew, &upkeep->errand);
}

void upkeep_start(struct upkeep *upkeep, uv_loop_t *loop, struct pool *pool,
                  uint64_t idle_release_ms) {
    *upkeep =
        (struct upkeep){.pool = pool, .idle_release_ms = idle_release_ms, .errand.run = maintain};
    crew_init(&upkeep->crew, 1);
    uv_timer_init(loop, &upkeep->timer);
    upkeep->timer.data = upkeep;
    uint64_t period = max_u64(50, min_u64(idle_release_ms, RETRY_MILLISECONDS) / 2);
    uv_timer_start(&upkeep->timer, on_timer, period, period);
}

void upkeep_stop(struct upkeep *upkeep) {
    uv_close((uv_handle_t *)&upkeep->timer, NULL);
    crew_done(&upkeep->crew);
}
