#include "client/cli/plot/trace.h"

#include <math.h>
#include <string.h>

#include "protocol/util.h"

enum {
    LANES = 8
};

static void merge(struct bucket *bucket, const struct bucket *more) {
    if (more->count > 0 && (bucket->count == 0 || more->least < bucket->least))
        bucket->least = more->least;
    if (more->count > 0 && (bucket->count == 0 || more->most > bucket->most))
        bucket->most = more->most;
    bucket->sum += more->sum;
    bucket->count += more->count;
    bucket->missing += more->missing;
    bucket->marks += more->marks;
}

struct bucket trace_sum(const struct trace *trace, size_t first, size_t count) {
    struct bucket sum = {0};
    for (size_t i = first; i < min_u64(first + count, BUCKET_LIMIT); i++)
        merge(&sum, &trace->buckets[i]);
    return sum;
}

void trace_extend(struct trace *trace, uint64_t length) {
    trace->length = max_u64(trace->length, length);
    for (; trace_bucket_count(trace) > BUCKET_LIMIT; trace->shift++)
        for (size_t i = 0; i < BUCKET_LIMIT; i++)
            trace->buckets[i] = trace_sum(trace, 2 * i, 2);
}

static inline double lesser(double a, double b) {
    return a < b ? a : b;
}

static inline double greater(double a, double b) {
    return a > b ? a : b;
}

static struct bucket summarise_carefully(const double *samples, size_t count) {
    struct bucket bucket = {.least = INFINITY, .most = -INFINITY};
    for (size_t i = 0; i < count; i++) {
        if (!isfinite(samples[i]))
            continue;
        bucket.least = lesser(bucket.least, samples[i]);
        bucket.most = greater(bucket.most, samples[i]);
        bucket.sum += samples[i];
        bucket.count++;
    }
    bucket.missing = count - bucket.count;
    return bucket;
}

/* Lanes that do not wait for each other become vectors. A missing sample shows in their sum. */
static struct bucket summarise(const double *samples, size_t count) {
    size_t whole = count - count % LANES;
    if (whole == 0)
        return summarise_carefully(samples, count);
    double least[LANES];
    double most[LANES];
    double sums[LANES] = {0};
    memcpy(least, samples, sizeof least);
    memcpy(most, samples, sizeof most);
    for (size_t at = 0; at < whole; at += LANES) {
#pragma GCC unroll 1
        for (size_t lane = 0; lane < LANES; lane++) {
            least[lane] = lesser(least[lane], samples[at + lane]);
            most[lane] = greater(most[lane], samples[at + lane]);
            sums[lane] += samples[at + lane];
        }
    }
    struct bucket bucket = summarise_carefully(samples + whole, count - whole);
    for (size_t lane = 0; lane < LANES; lane++) {
        if (!isfinite(sums[lane]))
            return summarise_carefully(samples, count);
        merge(&bucket,
              &(struct bucket){sums[lane], least[lane], most[lane], .count = whole / LANES});
    }
    return bucket;
}

void trace_add(struct trace *trace, uint64_t position, const double *samples, size_t count) {
    trace_extend(trace, position + count);
    for (size_t done = 0, part; done < count; done += part) {
        uint64_t index = (position + done) >> trace->shift;
        part = min_u64(count - done, ((index + 1) << trace->shift) - position - done);
        struct bucket more = summarise(samples + done, part);
        merge(&trace->buckets[index], &more);
    }
}
