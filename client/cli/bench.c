/* gpuchunk bench: keeps jobs in flight on one connection, and times each. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "client/cli/commands.h"
#include "client/cli/complain.h"
#include "client/cli/connect.h"
#include "client/cli/record.h"
#include "client/cli/workload.h"
#include "client/clock.h"
#include "protocol/placement.h"
#include "protocol/util.h"

#define DEFAULT_SIZE (64 * MIB)

/* Latencies are counted in buckets of nanoseconds, each about 0.5% wide. */
enum {
    BUCKETS_PER_DOUBLING = 128,
    BUCKET_COUNT = 64 * BUCKETS_PER_DOUBLING,
};

struct lane {
    gpuchunk_job *job;
    double started;
    bool needs_input;
};

struct bench {
    const struct arguments *arguments;
    gpuchunk_client *client;
    struct workload workload;
    struct lane *lanes;

    uint64_t chunk_count; /* of the first job, which every other must match */
    char device[PLACEMENT_NAME_SIZE];
    struct {
        uint64_t jobs, buckets[BUCKET_COUNT];
        double seconds;
    } timing;
};

static double now(void) {
    return (double)clock_now() / SECOND;
}

static int start_job(struct bench *bench, struct lane *lane) {
    const gpuchunk_input *input = &bench->workload.input;
    *lane = (struct lane){.started = now(), .needs_input = input->source == GPUCHUNK_STREAM};
    if (gpuchunk_job_start(bench->client, bench->arguments->options, input, lane, &lane->job) < 0)
        return complain_of_library();
    return 0;
}

static int end_job(struct bench *bench, struct lane *lane) {
    gpuchunk_result *result;
    if (gpuchunk_job_finish(lane->job, &result) < 0)
        return complain_of_library();
    bench->timing.jobs++;
    bench->timing.buckets[lround(log2(1 + (now() - lane->started) * 1e9) * BUCKETS_PER_DOUBLING)]++;
    uint64_t count = result->count;
    if (!*bench->device)
        bench->chunk_count = count;
    (void)snprintf(bench->device, sizeof bench->device, "%s", result->device);
    gpuchunk_result_free(result);
    gpuchunk_job_free(lane->job);
    lane->job = NULL;
    return count == bench->chunk_count
               ? 0
               : complain(EXIT_FAILURE, "one job found %" PRIu64 " chunks, and another %" PRIu64,
                          bench->chunk_count, count);
}

static int run_jobs(struct bench *bench, uint64_t concurrency, double seconds) {
    double started = now();
    int status = 0;
    for (uint64_t i = 0; i < concurrency && status == 0; i++)
        status = start_job(bench, &bench->lanes[i]);
    for (uint64_t running = concurrency; running > 0 && status == 0;) {
        gpuchunk_job *job;
        if (gpuchunk_client_next(bench->client, -1, &job) < 0)
            return complain_of_library();
        struct lane *lane = gpuchunk_job_context(job);
        if (gpuchunk_job_wait(job, GPUCHUNK_SENT | GPUCHUNK_READY, 0) & GPUCHUNK_DONE) {
            status = end_job(bench, lane);
            if (status == 0 && now() - started < seconds)
                status = start_job(bench, lane);
            else
                running--;
        } else if (lane->needs_input) {
            lane->needs_input = false;
            if (gpuchunk_job_send(job, bench->workload.samples, bench->workload.size) < 0 ||
                gpuchunk_job_close(job) < 0)
                status = complain_of_library();
        }
    }
    bench->timing.seconds = now() - started;
    return status;
}

static double percentile_us(const struct bench *bench, uint64_t percent) {
    uint64_t rank = divide_up(bench->timing.jobs * percent, 100);
    size_t bucket = 0;
    for (uint64_t seen = bench->timing.buckets[0]; seen < rank;)
        seen += bench->timing.buckets[++bucket];
    return exp2((double)bucket / BUCKETS_PER_DOUBLING) * 1e-3;
}

static void print_figures(const struct bench *bench, enum transport transport) {
    double rate = (double)bench->timing.jobs / bench->timing.seconds;
    const struct cell cells[] = {
        {"method", CELL_TEXT, .text = bench->arguments->method->name},
        {"dtype", CELL_TEXT, .text = dtype_name(bench->arguments->recipe.dtype)},
        {"transport", CELL_TEXT, .text = transport_names[transport]},
        {"device", CELL_TEXT, .text = bench->device},
        {"size", CELL_BYTES, .count = bench->workload.size},
        {"chunk_count", CELL_COUNT, .count = bench->chunk_count},
        {"concurrency", CELL_COUNT, .count = bench->arguments->concurrency},
        {"jobs", CELL_COUNT, .count = bench->timing.jobs},
        {"jobs_per_second", CELL_REAL, .real = rate},
        {"gb_per_second", CELL_REAL, .real = rate * (double)bench->workload.size * 1e-9},
        {"p50_us", CELL_REAL, .real = percentile_us(bench, 50)},
        {"p90_us", CELL_REAL, .real = percentile_us(bench, 90)},
        {"p99_us", CELL_REAL, .real = percentile_us(bench, 99)},
        {"max_us", CELL_REAL, .real = percentile_us(bench, 100)},
    };
    record_print(bench->arguments->format, cells, COUNT_OF(cells), true);
}

static int measure(struct bench *bench, uint64_t size) {
    const struct arguments *arguments = bench->arguments;
    int status = connect_to_daemon(arguments, &bench->client);
    if (status != 0)
        return status;
    enum transport transport = arguments->transport;
    if (transport == TRANSPORT_BEST)
        transport = gpuchunk_client_is_local(bench->client) ? TRANSPORT_SHARED : TRANSPORT_INLINE;
    status = workload_init(&bench->workload, bench->client, &arguments->recipe, transport, size);
    /* The first job may start a GPU and allocate its pools, so it is not counted. */
    if (status == 0)
        status = run_jobs(bench, 1, 0);
    memset(&bench->timing, 0, sizeof bench->timing);
    if (status == 0)
        status = run_jobs(bench, arguments->concurrency, (double)arguments->duration_ms * 1e-3);
    if (status == 0)
        print_figures(bench, transport);
    return status;
}

int command_bench(const struct arguments *arguments) {
    uint64_t size = arguments->has_size ? arguments->size : DEFAULT_SIZE;
    enum dtype dtype = arguments->recipe.dtype;
    if (size == 0 || size % dtype_size(dtype) != 0)
        return complain(EXIT_USAGE, "--size must be a positive multiple of %zu, the size of %s",
                        dtype_size(dtype), dtype_name(dtype));
    struct bench bench = {arguments, .lanes = calloc(arguments->concurrency, sizeof *bench.lanes)};
    if (!bench.lanes)
        return complain(EXIT_FAILURE, "out of memory");
    int status = measure(&bench, size);
    for (uint64_t i = 0; i < arguments->concurrency; i++)
        gpuchunk_job_free(bench.lanes[i].job);
    workload_done(&bench.workload);
    gpuchunk_client_close(bench.client);
    free(bench.lanes);
    return status;
}
