/* Notices what only a restart mends, and feeds systemd's watchdog while all is well. */
#pragma once

#include "daemon/loop.h"

struct watch {
    struct monitor *monitor;
    struct loop *loops;
    int loop_count;
    uint64_t hang_timeout_ms;
    /* A GPU has hung, or CUDA has had an error that it never forgets. Called at each look. */
    void (*on_fault)(struct watch *watch);

    uv_timer_t timer;
    bool has_watchdog;
    bool was_lost_at_start; /* which another start would not mend */
    uint64_t looked_at, resumed_at;
};

/* The caller has set the first group of fields, and a service has probed its GPUs. */
void watch_start(struct watch *watch, uv_loop_t *loop, bool is_service);
