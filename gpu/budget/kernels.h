/* The kernels of `budget`, in the order of their launches. docs/budget.md explains the scheme.
 * Items are counted from their segment's `begin`. */
#pragma once

#include <cuda_runtime_api.h>

#include "gpu/budget/rule.h"
#include "gpu/cuda/table.h"

#ifdef __cplusplus
extern "C" {
#endif

enum {
    BUDGET_GROUP = 1024,  /* items; groups and stretches are spans, as in table.h */
    BUDGET_THREADS = 256, /* in every block */
};

struct __attribute__((aligned(16))) budget_sums {
    uint64_t weight, active;
};

/* A walk along the chain of chunks: after `count` of them, the next starts at item `exit`. */
struct budget_hop {
    uint32_t exit, count;
};

/* The true chain's way through a stretch. */
struct budget_leg {
    struct budget_hop from, to; /* the ways there from the segment's start */
};

struct budget_launch {
    struct segment_table segments;
    struct budget_rule rule;

    uint32_t group_count;
    struct budget_sums *groups; /* from the segment's `begin` to each group's end */
    uint32_t *estimate;         /* of the tile's chunks; there are at most twice as many */

    uint32_t stretch, stretch_count;
    uint32_t table_rows, entries; /* a hop for each of a stretch's first `entries` items */
    struct budget_hop *table;

    bool is_relayed; /* there is no table, and relay.cuh follows the chain */
    struct budget_carry carry;
    struct budget_leg *legs;
    struct budget_report *reports;

    const uint32_t *first_chunks; /* of each segment */
    uint32_t *cuts;
    uint64_t *weights, *actives; /* the second is null without flags */
};

cudaError_t budget_launch_sums(const struct budget_launch *launch, cudaStream_t stream);
cudaError_t budget_launch_scan(const struct budget_launch *launch, cudaStream_t stream);
cudaError_t budget_launch_table(const struct budget_launch *launch, cudaStream_t stream);
cudaError_t budget_launch_chain(const struct budget_launch *launch, cudaStream_t stream);
cudaError_t budget_launch_listing(const struct budget_launch *launch, cudaStream_t stream);

#ifdef __cplusplus
}
#endif
