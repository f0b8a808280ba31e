#include "daemon/input.h"

#include <inttypes.h>
#include <string.h>

#define LEAST_BLOCK_BYTES (64 * KIB)
#define BLOCK_BYTES (2 * MIB)
/* A job that holds this much takes no more until it has worked some off. */
#define BACKLOG_BYTES (12 * MIB)

static uint64_t room_in_last(const struct input *input) {
    const struct input_block *last = input->last;
    return last ? last->block.view.start + last->capacity - input->received : 0;
}

static void publish(struct input *input) {
    if (input->last)
        job_fill_block(input->job, &input->last->block, input->received);
}

/* A quiet stream keeps a small block, and one with a backlog gets ever larger ones. */
static uint64_t fresh_bytes(const struct input *input, uint64_t payload_left, uint64_t overlap) {
    uint64_t most = max_u64(BLOCK_BYTES, 4 * overlap);
    if (input->size != SIZE_UNKNOWN)
        return min_u64(most, input->size - input->received);
    uint64_t backlog = input->last ? input->held_bytes - input->last->capacity : 0;
    uint64_t least = max_u64(LEAST_BLOCK_BYTES, overlap);
    return min_u64(most, max_u64(max_u64(payload_left, backlog), least));
}

static bool add_block(struct input *input, uint64_t payload_left, struct error *error) {
    if (input->held_blocks >= 2 && input->held_bytes >= BACKLOG_BYTES)
        return false;
    const struct input_block *last = input->last;
    uint64_t overlap = tiler_overlap(&input->job->tiler);
    uint64_t kept = last ? min_u64(overlap, last->capacity) : 0;
    struct input_block *block = input_add_block(
        input, input->received - kept, kept + fresh_bytes(input, payload_left, overlap), 0, error);
    if (block && last)
        memcpy(block->memory, last->memory + last->capacity - kept, kept);
    return block != NULL;
}

static struct iovec *next_of_preamble(struct input *input) {
    return &input->preamble[input->preamble[0].iov_len == 0];
}

bool input_room(struct input *input, uint64_t payload_left, struct iovec *room,
                struct error *error) {
    if (input_awaits_preamble(input)) {
        *room = *next_of_preamble(input);
        room->iov_len = min_u64(room->iov_len, payload_left);
        return true;
    }
    if (!input_is_inline(input))
        return input_refuse_inline(error);
    if (!input_flags_cover(input, input->received + payload_left, false, error))
        return false;
    if (input->size != SIZE_UNKNOWN && payload_left > input->size - input->received)
        return FAIL(error, ERROR_BAD_INPUT, "more came than the %" PRIu64 " bytes announced",
                    input->size);
    if (room_in_last(input) == 0 && !add_block(input, payload_left, error))
        return false;
    *room = (struct iovec){input->last->memory + (input->received - input->last->block.view.start),
                           min_u64(payload_left, room_in_last(input))};
    return true;
}

bool input_take(struct input *input, uint64_t size) {
    if (input_awaits_preamble(input)) {
        struct iovec *part = next_of_preamble(input);
        *part = (struct iovec){(uint8_t *)part->iov_base + size, part->iov_len - size};
        return !input_awaits_preamble(input);
    }
    input->received += size;
    if (room_in_last(input) == 0)
        publish(input);
    return false;
}

bool input_end_payload(struct input *input, struct error *error) {
    if (input_awaits_preamble(input))
        return input->has_more ||
               FAIL(error, ERROR_BAD_INPUT, "the input ended within its %" PRIu64 " active flags",
                    input->flag_count);
    if (!input_is_inline(input))
        return true;
    if (!input->has_more && input->size == SIZE_UNKNOWN) {
        if (!dtype_check_length(input->job->recipe.dtype, input->received, error) ||
            !input_flags_cover(input, input->received, true, error))
            return false;
        input->only_item[0] = input->size = input->received;
    }
    if (!input->has_more && input->received < input->size)
        return FAIL(error, ERROR_BAD_INPUT,
                    "the input ended after %" PRIu64 " of the %" PRIu64 " bytes announced",
                    input->received, input->size);
    if (room_in_last(input) > 0)
        publish(input);
    if (input->has_more)
        return true;
    if (!input->last) {
        input->whole.is_ready = true;
        job_add_block(input->job, &input->whole);
    }
    job_end_input(input->job);
    return true;
}
