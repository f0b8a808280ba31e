#include "daemon/watch.h"

#include <systemd/sd-daemon.h>

#include "daemon/log.h"

enum {
    LONGEST_PERIOD_MILLISECONDS = 2000
};

static void feed_watchdog(struct watch *watch, const struct hangs *hangs) {
    bool do_loops_answer = true;
    for (int i = 0; i < watch->loop_count; i++)
        do_loops_answer &= loop_ping(&watch->loops[i]);
    bool is_well = do_loops_answer && !hangs->on_cpu;
    if (is_well)
        (void)sd_notify(0, "WATCHDOG=1");
    else if (!watch->is_starving)
        log_line("not feeding the watchdog: a %s is stuck", do_loops_answer ? "worker" : "loop");
    watch->is_starving = !is_well;
}

static void look(uv_timer_t *timer) {
    struct watch *watch = CONTAINER_OF(timer, struct watch, timer);
    struct hangs hangs = scheduler_fail_hung(watch->scheduler, watch->hang_timeout_ms);
    const struct driver *driver = watch->scheduler->pool->options.driver;
    if (hangs.on_gpu || (driver->is_lost && driver->is_lost()))
        watch->on_fault(watch);
    if (watch->has_watchdog)
        feed_watchdog(watch, &hangs);
}

void watch_start(struct watch *watch, uv_loop_t *loop, bool is_service) {
    uint64_t watchdog_us = 0;
    watch->has_watchdog = is_service && sd_watchdog_enabled(0, &watchdog_us) > 0;
    uint64_t period = min_u64(LONGEST_PERIOD_MILLISECONDS, watch->hang_timeout_ms / 4);
    if (watch->has_watchdog)
        period = min_u64(period, watchdog_us / 1000 / 4);
    period = max_u64(period, 10);
    uv_timer_init(loop, &watch->timer);
    uv_timer_start(&watch->timer, look, period, period);
}
