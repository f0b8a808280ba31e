#include "daemon/monitor/metrics.h"

#include <inttypes.h>

#include "protocol/method.h"
#include "protocol/placement.h"

/* A method on a device. Each is listed from the start, so that its first jobs show as a rise. */
struct series {
    char labels[64];
    const struct tally *tally;
    uint64_t queued;
};

struct page {
    FILE *out;
    const char *family;
    struct series series[METHOD_COUNT * TALLY_DEVICES];
    size_t series_count;
    struct device *devices[LANE_COUNT];
    int device_count;
};

static void begin_family(struct page *page, const char *name, const char *type, const char *help) {
    page->family = name;
    (void)fprintf(page->out, "# HELP gpuchunk_%s %s\n# TYPE gpuchunk_%s %s\n", name, help, name,
                  type);
}

static void write_sample(const struct page *page, const char *labels, uint64_t value) {
    (void)fprintf(page->out, "gpuchunk_%s{%s} %" PRIu64 "\n", page->family, labels, value);
}

static void write_labelled(const struct page *page, const char *label, const char *text,
                           uint64_t value) {
    (void)fprintf(page->out, "gpuchunk_%s{%s=\"%s\"} %" PRIu64 "\n", page->family, label, text,
                  value);
}

static void list_series(struct page *page, struct monitor *monitor) {
    struct pool *pool = monitor->scheduler->pool;
    for (int i = 0; pool->is_probed && i < pool->gpu_count; i++)
        page->devices[page->device_count++] = &pool->gpus[i];
    page->devices[page->device_count++] = &pool->cpu;
    uint64_t queued[LANE_COUNT][METHOD_COUNT];
    scheduler_count_queued(monitor->scheduler, queued);
    for (int method = 0; method < METHOD_COUNT; method++) {
        for (int i = 0; i <= page->device_count; i++) {
            const struct device *device = i < page->device_count ? page->devices[i] : NULL;
            char name[PLACEMENT_NAME_SIZE] = "none";
            if (device)
                placement_name(device->number, name);
            struct series *series = &page->series[page->series_count++];
            series->tally = monitor_tally(monitor, &(struct recipe){.method = method}, device);
            series->queued = device ? queued[lane_number(device)][method] : 0;
            (void)snprintf(series->labels, sizeof series->labels, "method=\"%s\",device=\"%s\"",
                           methods[method].name, name);
        }
    }
}

static void write_errors(const struct page *page, const struct series *series) {
    for (int code = ERROR_NONE + 1; code < ERROR_CODES; code++) {
        uint64_t count = series->tally->outcomes[code];
        if (count > 0)
            (void)fprintf(page->out, "gpuchunk_%s{%s,code=\"%s\"} %" PRIu64 "\n", page->family,
                          series->labels, error_name(code), count);
    }
}

static void write_latencies(const struct page *page, const struct series *series) {
    uint64_t count = 0;
    for (int bucket = 0; bucket < LATENCY_BUCKETS; bucket++) {
        char bound[24] = "+Inf";
        if (bucket < LATENCY_BUCKETS - 1)
            (void)snprintf(bound, sizeof bound, "%.9g", (double)latency_bound_ns(bucket) / 1e9);
        count += series->tally->latencies[bucket];
        (void)fprintf(page->out, "gpuchunk_%s_bucket{%s,le=\"%s\"} %" PRIu64 "\n", page->family,
                      series->labels, bound, count);
    }
    (void)fprintf(page->out, "gpuchunk_%s_sum{%s} %.9f\ngpuchunk_%s_count{%s} %" PRIu64 "\n",
                  page->family, series->labels, (double)series->tally->latency_sum_ns / 1e9,
                  page->family, series->labels, count);
}

static void write_jobs(struct page *page) {
    const struct series *end = page->series + page->series_count;
    begin_family(page, "jobs_total", "counter", "Jobs that succeeded.");
    for (const struct series *each = page->series; each < end; each++)
        write_sample(page, each->labels, each->tally->outcomes[ERROR_NONE]);
    begin_family(page, "input_bytes_total", "counter", "Input of the jobs that succeeded.");
    for (const struct series *each = page->series; each < end; each++)
        write_sample(page, each->labels, each->tally->input_bytes);
    begin_family(page, "job_errors_total", "counter", "Jobs that failed.");
    for (const struct series *each = page->series; each < end; each++)
        write_errors(page, each);
    begin_family(page, "jobs_active", "gauge", "Jobs that have begun and not ended.");
    for (const struct series *each = page->series; each < end; each++)
        write_sample(page, each->labels, each->tally->active);
    begin_family(page, "jobs_queued", "gauge", "Active jobs with input that waits for a worker.");
    for (const struct series *each = page->series; each < end; each++)
        write_sample(page, each->labels, each->queued);
    begin_family(page, "job_duration_seconds", "histogram", "From a job's arrival to its end.");
    for (const struct series *each = page->series; each < end; each++)
        write_latencies(page, each);
}

static void write_devices(struct page *page) {
    char names[LANE_COUNT][PLACEMENT_NAME_SIZE];
    bool is_valid[LANE_COUNT];
    uint64_t pool_bytes[LANE_COUNT];
    uint64_t pinned_bytes[LANE_COUNT];
    int count = page->device_count;
    for (int i = 0; i < count; i++) {
        struct device *device = page->devices[i];
        placement_name(device->number, names[i]);
        pthread_mutex_lock(&device->lock);
        is_valid[i] = device->is_valid;
        pool_bytes[i] = device->is_equipped ? device_pool_bytes(device, device->slot_bytes) : 0;
        pinned_bytes[i] = device->is_equipped ? device_pinned_bytes(device, device->slot_bytes) : 0;
        pthread_mutex_unlock(&device->lock);
    }
    begin_family(page, "device_valid", "gauge", "Whether the device is in the pool.");
    for (int i = 0; i < count; i++)
        write_labelled(page, "device", names[i], is_valid[i]);
    begin_family(page, "device_pool_bytes", "gauge", "GPU memory that the daemon has allocated.");
    for (int i = 0; i < count; i++)
        write_labelled(page, "device", names[i], pool_bytes[i]);
    begin_family(page, "pinned_pool_bytes", "gauge", "Pinned memory allocated for the device.");
    for (int i = 0; i < count; i++)
        write_labelled(page, "device", names[i], pinned_bytes[i]);
}

static void write_daemon(struct page *page, const struct monitor *monitor) {
    begin_family(page, "build_info", "gauge", "The daemon's version.");
    write_labelled(page, "version", GPUCHUNK_VERSION, 1);
    begin_family(page, "health", "gauge", "The state that /healthz reports.");
    write_labelled(page, "state", monitor_health(monitor).word, 1);
    begin_family(page, "refusals_total", "counter", "Connections and requests turned away.");
    for (int code = ERROR_NONE + 1; code < ERROR_CODES; code++)
        write_labelled(page, "code", error_name(code), monitor->refusals[code]);
    begin_family(page, "resource_used", "gauge", "What all clients together hold.");
    for (int i = 0; i < RESOURCE_COUNT; i++)
        write_labelled(page, "resource", resource_name(i), monitor->total->used[i]);
    begin_family(page, "resource_limit", "gauge", "The most that they may hold.");
    for (int i = 0; i < RESOURCE_COUNT; i++)
        write_labelled(page, "resource", resource_name(i), monitor->total->limits[i]);
}

void metrics_write(struct monitor *monitor, FILE *out) {
    struct page page = {.out = out};
    list_series(&page, monitor);
    write_daemon(&page, monitor);
    write_devices(&page);
    write_jobs(&page);
}
