/* What the daemon has done and how it is, for `status`, /metrics and /healthz. Thread-safe. */
#pragma once

#include "daemon/quota.h"
#include "daemon/scheduler/scheduler.h"

enum {
    /* The scheduler's lanes, then the jobs that got no device. */
    TALLY_DEVICES = LANE_COUNT + 1,
    /* Their upper bounds rise from 16 us by a factor of 4, and the last has none. */
    LATENCY_BUCKETS = 13,
    ERROR_CODES = ERROR_INTERNAL + 1,
};

static inline uint64_t latency_bound_ns(int bucket) {
    return (uint64_t)16000 << (2 * bucket);
}

/* One method's jobs on one device. */
struct tally {
    atomic_uint_fast64_t active;
    atomic_uint_fast64_t outcomes[ERROR_CODES]; /* ERROR_NONE counts the successes */
    atomic_uint_fast64_t input_bytes;           /* of those */
    atomic_uint_fast64_t latencies[LATENCY_BUCKETS], latency_sum_ns;
};

struct monitor {
    struct scheduler *scheduler;
    const struct quotas *total;
    uint64_t started_at;
    atomic_bool is_draining, has_faulted, is_stuck;
    struct tally tallies[METHOD_COUNT][TALLY_DEVICES];
    atomic_uint_fast64_t refusals[ERROR_CODES]; /* of connections, and requests never started */
};

/* The device may be null. */
struct tally *monitor_tally(struct monitor *monitor, const struct recipe *recipe,
                            const struct device *device);
void tally_add_outcome(struct tally *tally, enum error_code code, uint64_t input_bytes,
                       uint64_t latency_ns);

struct health {
    const char *word; /* ok, degraded, draining, failed or stuck */
    bool is_serving;
    char reason[ERROR_MESSAGE_SIZE];
};

struct health monitor_health(const struct monitor *monitor);

/* Fills in a `report` frame. */
void monitor_report(const struct monitor *monitor, struct message *report);
