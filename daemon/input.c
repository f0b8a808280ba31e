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
    if (message->region && input->fd >= 0)
        return FAIL(error, ERROR_MALFORMED, "the input cannot be both a region and a file");
    if (message->region) {
        input->region = region_use(request->connection, message->region, error);
        if (!input->region)
            return false;
    }
    if ((input->is_batch && !make_table(input, incoming->payload_size, error)) ||
        !input_init_flags(input, message, error))
        return false;
    uint64_t preamble = input->preamble[0].iov_len + input->preamble[1].iov_len;
    if (!input_is_inline(input))
        return (incoming->payload_size <= preamble &&
                (!message->more || input->preamble[1].iov_len)) ||
               input_refuse_inline(error);
    if (message->offset)
        return FAIL(error, ERROR_MALFORMED, "inline input has no 'offset'");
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
    if (input->region || (input->fd >= 0 && input->size == 0)) {
        input->whole.is_ready = true;
        job_add_block(input->job, &input->whole);
    }
    if (!input_is_inline(input))
        job_end_input(input->job);
}

struct input_block *input_add_block(struct input *input, uint64_t start, uint64_t capacity,
                                    struct error *error) {
    struct error ignored;
    bool is_needed = input->held_blocks < 2;
    error = is_needed ? error : &ignored;
    uint8_t *staging = input->fd >= 0 && capacity <= STAGING_BLOCK_BYTES
                           ? device_take_staging(input->device)
                           : NULL;
    uint64_t own = staging ? 0 : capacity;
    /* Getting ahead must not make other jobs fail as busy. */
    if (!is_needed && own > quota_room(&input_user(input)->quotas, RESOURCE_MEMORY, 2))
        return NULL;
    if (!quota_take(&input_user(input)->quotas, RESOURCE_MEMORY, own, error))
        return NULL;
    struct input_block *block = malloc(sizeof *block + own);
    if (!block) {
        quota_return(&input_user(input)->quotas, RESOURCE_MEMORY, own);
        if (staging)
            device_return_staging(input->device, staging);
        (void)FAIL_NO_MEMORY(error);
        return NULL;
    }
    uint8_t *memory = staging ? staging : (uint8_t *)(block + 1);
    *block = (struct input_block){
        .block.view = {memory, start, start, staging ? IN_PINNED_MEMORY : IN_PAGEABLE_MEMORY},
        .memory = memory,
        .capacity = capacity,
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
        if (each->view.residence == IN_PINNED_MEMORY)
            device_return_staging(input->device, block->memory);
        else
            quota_return(&input_user(input)->quotas, RESOURCE_MEMORY, block->capacity);
        input->held_bytes -= block->capacity;
        input->held_blocks--;
        free(block);
    }
}
