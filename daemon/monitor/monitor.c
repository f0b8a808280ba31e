#include "daemon/monitor/monitor.h"

#include <stdio.h>

struct tally *monitor_tally(struct monitor *monitor, const struct recipe *recipe,
                            const struct device *device) {
    return &monitor->tallies[recipe->method][device ? lane_number(device) : LANE_COUNT];
}

void tally_add_outcome(struct tally *tally, enum error_code code, uint64_t input_bytes,
                       uint64_t latency_ns) {
    int bucket = 0;
    while (bucket < LATENCY_BUCKETS - 1 && latency_ns > latency_bound_ns(bucket))
        bucket++;
    tally->latencies[bucket]++;
    tally->latency_sum_ns += latency_ns;
    tally->outcomes[code]++;
    if (code == ERROR_NONE)
        tally->input_bytes += input_bytes;
}

/* It is no failure to have no driver, or a GPU that the settings leave out. */
static bool describe_failed_gpu(struct pool *pool, char reason[ERROR_MESSAGE_SIZE]) {
    if (pool->is_probed && pool->why_none.code != ERROR_NO_DEVICE) {
        (void)snprintf(reason, ERROR_MESSAGE_SIZE, "cannot list the GPUs: %.200s",
                       pool->why_none.message);
        return true;
    }
    for (int i = 0; pool->is_probed && i < pool->gpu_count; i++) {
        struct device *gpu = &pool->gpus[i];
        pthread_mutex_lock(&gpu->lock);
        bool has_failed = !gpu->is_valid && gpu->why_not.code != ERROR_NO_DEVICE;
        if (has_failed)
            (void)snprintf(reason, ERROR_MESSAGE_SIZE, "gpu:%d is out of the pool: %.200s", i,
                           gpu->why_not.message);
        pthread_mutex_unlock(&gpu->lock);
        if (has_failed)
            return true;
    }
    return false;
}

struct health monitor_health(const struct monitor *monitor) {
    struct pool *pool = monitor->scheduler->pool;
    struct health health = {"ok", true, ""};
    if (monitor->has_faulted) {
        health = (struct health){"failed", false, "a GPU has failed, and the daemon must restart"};
        (void)describe_failed_gpu(pool, health.reason);
    } else if (monitor->is_stuck) {
        health = (struct health){"stuck", false, "a loop or a CPU worker makes no progress"};
    } else if (monitor->is_draining) {
        health = (struct health){"draining", false, "the daemon is stopping"};
    } else if (describe_failed_gpu(pool, health.reason)) {
        health.word = "degraded";
    }
    return health;
}

static void add_to_report(const struct tally *tally, struct message *report) {
    report->jobs_active += tally->active;
    report->jobs_done += tally->outcomes[ERROR_NONE];
    for (int code = ERROR_NONE + 1; code < ERROR_CODES; code++)
        report->jobs_failed += tally->outcomes[code];
    report->input_bytes += tally->input_bytes;
}

void monitor_report(const struct monitor *monitor, struct message *report) {
    *report = (struct message){
        .op = OP_REPORT,
        .release = GPUCHUNK_VERSION,
        .uptime_ms = (device_clock() - monitor->started_at) / 1000000,
        .connections = monitor->total->used[RESOURCE_CONNECTIONS],
    };
    struct health health = monitor_health(monitor);
    (void)snprintf(report->health, sizeof report->health, "%s", health.word);
    (void)snprintf(report->reason, sizeof report->reason, "%s", health.reason);
    for (int method = 0; method < METHOD_COUNT; method++)
        for (int device = 0; device < TALLY_DEVICES; device++)
            add_to_report(&monitor->tallies[method][device], report);
}
