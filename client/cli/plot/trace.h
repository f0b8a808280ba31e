/* What a picture needs of a series of any length, in fixed memory. Positions fall into buckets of
 * equal width, and neighbours merge whenever the series outgrows them. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum {
    BUCKET_LIMIT = 2048,
    EXACT_MARK_LIMIT = 150,
};

/* A sample that is not finite is missing. The first three fields are of the others, if any. */
struct bucket {
    long double sum;
    double least, most;
    uint64_t count, missing, marks;
};

/* A zeroed one is empty. */
struct trace {
    unsigned shift;  /* a bucket spans 2^shift positions */
    uint64_t length; /* past the last position */
    uint64_t mark_count;
    uint64_t first_marks[EXACT_MARK_LIMIT];
    struct bucket buckets[BUCKET_LIMIT];
};

void trace_extend(struct trace *trace, uint64_t length);
/* Adds samples at consecutive positions. */
void trace_add(struct trace *trace, uint64_t position, const double *samples, size_t count);
/* Everything from bucket `first` on, in at most `count` buckets. */
struct bucket trace_sum(const struct trace *trace, size_t first, size_t count);

static inline size_t trace_bucket_count(const struct trace *trace) {
    return trace->length ? ((trace->length - 1) >> trace->shift) + 1 : 0;
}

/* Marks the boundary before `end`, which is not 0. */
static inline void trace_mark(struct trace *trace, uint64_t end) {
    if (end > trace->length)
        trace_extend(trace, end);
    trace->buckets[(end - 1) >> trace->shift].marks++;
    if (trace->mark_count < EXACT_MARK_LIMIT)
        trace->first_marks[trace->mark_count] = end;
    trace->mark_count++;
}
