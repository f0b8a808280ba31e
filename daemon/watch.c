#include "daemon/watch.h"

#include <systemd/sd-daemon.h>

#include "daemon/log.h"

enum {
    LONGEST_PERIOD_MILLISECONDS = 2000
};

static void look_for_stuck_threads(struct watch *watch, const struct hangs *hangs) {
    bool do_loops_answer = true;
    for (int i = 0; i < watch->loop_count; i++)
        do_loops_answer &= loop_ping(&watch->loops[i]);
    bool is_stuck = !do_loops_answer || hangs->on_cpu;
    bool was_stuck = atomic_exchange(&watch->monitor->is_stuck, is_stuck);
    if (is_stuck && !was_stuck)
        log_line(LOG_WARNING, "a %s is stuck", do_loops_answer ? "worker" : "loop");
    else if (was_stuck && !is_stuck)
        log_line(LOG_INFO, "no thread is stuck any more");
    if (watch->has_watchdog && !is_stuck)
        (void)sd_notify(0, "WATCHDOG=1");
}

static bool is_cuda_lost(const struct watch *watch) {
    const struct driver *driver = watch->monitor->scheduler->pool->options.driver;
    return driver->is_lost && driver->is_lost();
}

/* A look that comes late means that the whole process was suspended, so tiles get their time anew.
 */
static bool was_just_suspended(struct watch *watch) {
    uint64_t now = uv_now(watch->timer.loop);
    if (now - watch->looked_at > uv_timer_get_repeat(&watch->timer) + watch->hang_timeout_ms / 2)
        watch->resumed_at = now;
    watch->looked_at = now;
    return watch->resumed_at && now - watch->resumed_at < watch->hang_timeout_ms;
}

static void look(uv_timer_t *timer) {
    struct watch *watch = CONTAINER_OF(timer, struct watch, timer);
    struct hangs hangs = {0};
    if (!was_just_suspended(watch))
        hangs = scheduler_fail_hung(watch->monitor->scheduler, watch->hang_timeout_ms);
    if (hangs.on_gpu || (is_cuda_lost(watch) && !watch->was_lost_at_start))
        watch->on_fault(watch);
    look_for_stuck_threads(watch, &hangs);
}

void watch_start(struct watch *watch, uv_loop_t *loop, bool is_service) {
    uint64_t watchdog_us = 0;
    watch->has_watchdog = is_service && sd_watchdog_enabled(0, &watchdog_us) > 0;
    uint64_t period = min_u64(LONGEST_PERIOD_MILLISECONDS, watch->hang_timeout_ms / 4);
    if (watch->has_watchdog)
        period = min_u64(period, watchdog_us / 1000 / 4);
    period = max_u64(period, 10);
    watch->was_lost_at_start = is_cuda_lost(watch);
    uv_update_time(loop);
    watch->looked_at = uv_now(loop);
    uv_timer_init(loop, &watch->timer);
    uv_timer_start(&watch->timer, look, period, period);
}
