#include "daemon/input.h"

#include <inttypes.h>
#include <stdlib.h>

void *input_allocate(const struct input *input, uint64_t size, struct error *error) {
    if (!quota_take(&input_user(input)->quotas, RESOURCE_MEMORY, size, error))
        return NULL;
    void *memory = malloc(size);
    if (!memory) {
        quota_return(&input_user(input)->quotas, RESOURCE_MEMORY, size);
        (void)FAIL_NO_MEMORY(error);
    }
    return memory;
}

void input_deallocate(const struct input *input, void *memory, uint64_t size) {
    if (memory)
        quota_return(&input_user(input)->quotas, RESOURCE_MEMORY, size);
    free(memory);
}

static uint64_t table_bytes(const struct input *input) {
    return 2 * input->item_count * sizeof(uint64_t);
}

static bool make_table(struct input *input, uint64_t payload_size, struct error *error) {
    if (input->item_count > BATCH_ITEM_LIMIT)
        return FAIL(error, ERROR_TOO_LARGE, "a batch of %" PRIu64 " items exceeds the limit of %d",
                    input->item_count, BATCH_ITEM_LIMIT);
    uint64_t sent = table_bytes(input) / (input->region ? 1 : 2);
    if (payload_size < sent)
        return FAIL(error, ERROR_MALFORMED,
                    "the payload must begin with the table of items, which is %" PRIu64 " bytes",
                    sent);
    input->table = input_allocate(input, table_bytes(input), error);
    input->preamble[0] = (struct iovec){input->table, sent};
    return input->table != NULL;
}

bool input_init(struct input *input, struct request *request, struct job *job,
                struct incoming *incoming, struct error *error) {
    const struct message *message = &incoming->message;
    *input = (struct input){
        .request = request,
        .job = job,
        .fd = incoming->fd,
        .offset = message->offset,
        .size = message->size,
        .is_batch = message->items > 0,
        .item_count = max_u64(message->items, 1),
        .has_more = message->more,
    };
    incoming->fd = -1;
    if ((message->region != 0) + (message->ring != 0) + (input->fd >= 0) > 1)
        return FAIL(error, ERROR_MALFORMED,
                    "the input can be only one of a region, a ring and a file");
    if (message->region) {
        input->region = region_use(request->connection, message->region, error);
        if (!input->region)
            return false;
    }
    if ((message->ring && !input_init_ring(input, message->ring, error)) ||
        (input->is_batch && !make_table(input, incoming->payload_size, error)) ||
        !input_init_flags(input, message, error))
        return false;
    uint64_t preamble = input->preamble[0].iov_len + input->preamble[1].iov_len;
    if (message->offset && !input->region && input->fd < 0)
        return FAIL(error, ERROR_MALFORMED, "only a region or a file has an 'offset'");
    if (!input_is_inline(input))
        return (incoming->payload_size <= preamble &&
                (!message->more || input->preamble[1].iov_len)) ||
               input_refuse_inline(error);
    if (message->size == 0)
        input->size = message->more
                          ? SIZE_UNKNOWN
                          : incoming->payload_size - min_u64(incoming->payload_size, preamble);
    return message->size < LENGTH_LIMIT ||
           FAIL(error, ERROR_TOO_LARGE, "an input cannot have %" PRIu64 " bytes", message->size);
}

void input_done(struct input *input) {
    if (input->is_batch)
        input_deallocate(input, input->table, table_bytes(input));
    input_free_flags(input);
    region_unref(input->region);
    region_unref(input->ring);
    user_close_descriptor(input_user(input), input->fd);
}

/* Moves the items' offsets from `input->offset` to the region's start, or lays them end to end. */
static bool place_items(struct input *input, struct error *error) {
    const uint64_t *sizes = input->table;
    uint64_t *offsets = input->table + input->item_count;
    uint64_t total = 0;
    for (uint64_t i = 0; i < input->item_count; i++) {
        if (!input->region)
            offsets[i] = total;
        else if (__builtin_add_overflow(offsets[i], input->offset, &offsets[i]))
            offsets[i] = UINT64_MAX;
        total = min_u64(LENGTH_LIMIT, total + min_u64(LENGTH_LIMIT, sizes[i]));
    }
    input->size = total;
    return input->region || (total < LENGTH_LIMIT && input->offset < LENGTH_LIMIT) ||
           FAIL(error, ERROR_TOO_LARGE, "the input's range overflows");
}

static void find_bad_items(struct input *input) {
    uint64_t sound_bytes = 0;
    for (uint64_t i = 0; i < input->item_count; i++) {
        if (tiler_item_is_sound(&input->job->tiler, i))
            sound_bytes = min_u64(input->size, sound_bytes + input->table[i]);
        else
            input->has_bad_items = true;
    }
    input->bad_bytes = input->size - sound_bytes;
}

bool input_describe(struct input *input, struct error *error) {
    struct tiler *tiler = &input->job->tiler;
    bool is_stream = !input->is_batch && input_is_inline(input) && input->size == SIZE_UNKNOWN;
    if (!input->is_batch) {
        input->only_item[0] = is_stream ? 0 : input->size;
        input->table = input->only_item;
    }
    if (!is_stream && !place_items(input, error))
        return false;
    const struct memory *memory = input->region ? &input->region->memory : NULL;
    tiler->items = (struct items){
        .count = input->item_count,
        .sizes = input->table,
        .offsets = input->table + input->item_count,
        .extent = memory ? memory->import.size : LENGTH_LIMIT,
        .alignment =
            memory && memory_residence(memory) == IN_DEVICE_MEMORY ? dtype_size(tiler->dtype) : 1,
        .is_open = is_stream,
    };
    if (input->is_batch)
        find_bad_items(input);
    return (input->is_batch || tiler_check_item(tiler, 0, error)) &&
           input_describe_flags(input, error);
}

void input_begin(struct input *input, struct device *device) {
    input->device = device;
    if (input->region) {
        const struct memory *memory = &input->region->memory;
        input->whole.view =
            (struct view){memory->import.address, 0, memory->import.size, memory_residence(memory)};
    }
    if (input->region || (input_is_asked_for(input) && input->size == 0)) {
        input->whole.is_ready = true;
        job_add_block(input->job, &input->whole);
    }
    if (!input_is_inline(input))
        job_end_input(input->job);
}

/* Memory that is not the heap's, and so does not count against the user. Null if there is none. */
static uint8_t *borrow(struct input *input, uint64_t capacity, uint64_t ring_offset) {
    if (input->ring)
        return (uint8_t *)input->ring->memory.import.address + ring_offset;
    return input->fd >= 0 && capacity <= STAGING_BLOCK_BYTES ? device_take_staging(input->device)
                                                             : NULL;
}

static void give_back(struct input *input, uint8_t *borrowed, uint64_t capacity) {
    if (!borrowed)
        quota_return(&input_user(input)->quotas, RESOURCE_MEMORY, capacity);
    else if (!input->ring)
        device_return_staging(input->device, borrowed);
}

struct input_block *input_add_block(struct input *input, uint64_t start, uint64_t capacity,
                                    uint64_t ring_offset, struct error *error) {
    struct error ignored;
    bool is_needed = input->held_blocks < 2;
    error = is_needed ? error : &ignored;
    uint8_t *borrowed = borrow(input, capacity, ring_offset);
    uint64_t own = borrowed ? 0 : capacity;
    /* Getting ahead must not make other jobs fail as busy. */
    if (!is_needed && own > quota_room(&input_user(input)->quotas, RESOURCE_MEMORY, 2))
        return NULL;
    if (!quota_take(&input_user(input)->quotas, RESOURCE_MEMORY, own, error))
        return NULL;
    struct input_block *block = malloc(sizeof *block + own);
    if (!block) {
        give_back(input, borrowed, capacity);
        (void)FAIL_NO_MEMORY(error);
        return NULL;
    }
    uint8_t *memory = borrowed ? borrowed : (uint8_t *)(block + 1);
    enum residence residence = input->ring ? memory_residence(&input->ring->memory)
                               : borrowed  ? IN_PINNED_MEMORY
                                           : IN_PAGEABLE_MEMORY;
    *block = (struct input_block){
        .block.view = {memory, start, start, residence},
        .memory = memory,
        .capacity = capacity,
        .is_borrowed = borrowed,
        .input = input,
    };
    input->last = block;
    input->held_bytes += capacity;
    input->held_blocks++;
    job_add_block(input->job, &block->block);
    return block;
}

void input_free_blocks(struct input *input, struct block_list *blocks) {
    for (struct block *each = TAILQ_FIRST(blocks), *next = NULL; each; each = next) {
        next = TAILQ_NEXT(each, link);
        if (each == &input->whole)
            continue;
        struct input_block *block = CONTAINER_OF(each, struct input_block, block);
        give_back(input, block->is_borrowed ? block->memory : NULL, block->capacity);
        input->held_bytes -= block->capacity;
        input->held_blocks--;
        free(block);
    }
}
