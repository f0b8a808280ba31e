#include "daemon/input.h"

#include <inttypes.h>

/* So that blocks are not mostly overlap, and none is too small to repay its frames. */
enum {
    LEAST_OVERLAPS = 3,
    LEAST_BYTES = 64 << 10,
};

bool input_init_ring(struct input *input, uint64_t region, struct error *error) {
    input->ring = region_use(input->request->connection, region, error);
    if (!input->ring)
        return false;
    const struct import *memory = &input->ring->memory.import;
    if (memory->kind != MEMORY_SHARED)
        return FAIL(error, ERROR_BAD_REGION, "a ring must be shared memory");
    uint64_t least = max_u64(LEAST_BYTES, LEAST_OVERLAPS * tiler_overlap(&input->job->tiler));
    return memory->size >= least ||
           FAIL(error, ERROR_BAD_REGION,
                "this job needs a ring of %" PRIu64 " bytes, and it has %" PRIu64, least,
                memory->size);
}

void input_fetch_block(struct input_block *block) {
    struct input *input = block->input;
    if (!input->unfilled)
        input->unfilled = &block->block;
    struct message fetch = {
        .op = OP_FETCH,
        .id = input->request->id,
        .start = block->block.view.start,
        .size = block->capacity,
        .offset = (uint64_t)(block->memory - (uint8_t *)input->ring->memory.import.address),
    };
    connection_send(input->request->connection, &fetch, NULL, 0);
}

bool input_accept_filled(struct input *input, uint64_t count, struct error *error) {
    if (!input->ring)
        return FAIL(error, ERROR_MALFORMED, "only a job with a ring is 'filled'");
    for (; count > 0 && input->unfilled; count--) {
        struct input_block *block = CONTAINER_OF(input->unfilled, struct input_block, block);
        /* Only this thread changes the list. */
        input->unfilled = TAILQ_NEXT(&block->block, link);
        job_fill_block(input->job, &block->block, block->block.view.start + block->capacity);
    }
    return count == 0 ||
           FAIL(error, ERROR_MALFORMED, "'filled' counts more than 'fetch' has asked for");
}
