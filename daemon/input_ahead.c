#include "daemon/input.h"

#include "protocol/placement.h"

/* Each block that is not read yet keeps one thread busy. */
enum {
    GPU_BLOCKS = 20,
    CPU_BLOCKS = 32,
    /* A long context makes for large blocks, and so for fewer. */
    READ_AHEAD_BYTES = 256 << 20,
};

struct reach {
    uint64_t block_bytes, blocks;
};

static struct reach reach_of(const struct input *input, uint64_t overlap) {
    bool is_cpu = input->device->number == PLACE_CPU;
    uint64_t blocks =
        is_cpu ? min_u64(CPU_BLOCKS, 2 + 2 * (uint64_t)input->device->slot_count) : GPU_BLOCKS;
    /* The CPU's blocks are small enough to be in its cache still when they are chunked. A GPU's
     * are as large as keeps every reader busy. */
    uint64_t usual = max_u64(max_u64(MIB, 8 * overlap), is_cpu ? 0 : input->size / GPU_BLOCKS);
    uint64_t size = max_u64(min_u64(usual, STAGING_BLOCK_BYTES), 4 * overlap);
    uint64_t room =
        input->ring ? input->ring->memory.import.size : max_u64(READ_AHEAD_BYTES, 2 * size);
    size = min_u64(size, room / 2);
    return (struct reach){size, min_u64(blocks, room / size)};
}

bool input_read_ahead(struct input *input, struct error *error) {
    if (!input_is_asked_for(input) || !input->device)
        return true;
    uint64_t overlap = tiler_overlap(&input->job->tiler);
    struct reach reach = reach_of(input, overlap);
    error->code = ERROR_NONE;
    while (input->received < input->size && (uint64_t)input->held_blocks < reach.blocks) {
        uint64_t start = input->received ? input->received - overlap : 0;
        /* Blocks are given back in order, so each takes the place of the one a lap before it. */
        uint64_t place = start / (reach.block_bytes - overlap) % reach.blocks;
        struct input_block *block =
            input_add_block(input, start, min_u64(reach.block_bytes, input->size - start),
                            place * reach.block_bytes, error);
        if (!block)
            break;
        input->received = start + block->capacity;
        (input->ring ? input_fetch_block : input_read_block)(block);
    }
    return !error->code;
}
