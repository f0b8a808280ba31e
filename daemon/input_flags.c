#include "daemon/input.h"

#include <inttypes.h>

/* The GPU's number, or -1 for the host. */
static int home_of(const struct region *region) {
    return region && region->memory.import.kind != MEMORY_SHARED ? region->memory.import.gpu : -1;
}

static bool find_in_region(struct input *input, const struct message *message,
                           struct error *error) {
    input->flags_region = region_use(input->request->connection, message->active_region, error);
    if (!input->flags_region)
        return false;
    const struct import *memory = &input->flags_region->memory.import;
    if (!range_is_within(message->active_offset, input->flag_count, memory->size))
        return FAIL(error, ERROR_BAD_REGION,
                    "the %" PRIu64 " active flags at offset %" PRIu64
                    " leave their region of %" PRIu64 " bytes",
                    input->flag_count, message->active_offset, memory->size);
    input->flags = (uint8_t *)memory->address + message->active_offset;
    return true;
}

static bool expect_inline(struct input *input, const struct message *message, struct error *error) {
    if (message->active_offset)
        return FAIL(error, ERROR_MALFORMED, "inline flags have no 'active_offset'");
    if (input->flag_count > input_user(input)->quotas.limits[RESOURCE_MEMORY])
        return FAIL(error, ERROR_TOO_LARGE,
                    "%" PRIu64 " active flags exceed a user's memory (user-memory): put them in a "
                    "shared buffer",
                    input->flag_count);
    if (input->flag_count == 0)
        return true;
    input->flags = input_allocate(input, input->flag_count, error);
    input->preamble[1] = (struct iovec){input->flags, input->flag_count};
    return input->flags != NULL;
}

bool input_init_flags(struct input *input, const struct message *message, struct error *error) {
    if (!recipe_has_flags(&message->recipe))
        return !(message->active_region | message->active_offset | message->active_size) ||
               FAIL(error, ERROR_BAD_PARAMETER, "active flags need the parameter 'active'");
    input->flag_count = message->active_size;
    if (!(message->active_region ? find_in_region : expect_inline)(input, message, error))
        return false;
    return home_of(input->flags_region) == home_of(input->region) ||
           FAIL(error, ERROR_BAD_REGION,
                "the input and its active flags must both be on the host, or on the same GPU");
}

static bool refuse_count(const struct input *input, uint64_t elements, bool is_all,
                         struct error *error) {
    return FAIL(error, ERROR_BAD_INPUT,
                "there are %" PRIu64 " active flags for %s%" PRIu64 " items", input->flag_count,
                is_all ? "" : "at least ", elements);
}

bool input_describe_flags(struct input *input, struct error *error) {
    struct tiler *tiler = &input->job->tiler;
    tiler->flags = input->flags;
    if (!recipe_has_flags(&input->job->recipe) || tiler->items.is_open)
        return true;
    uint64_t elements = 0;
    for (uint64_t i = 0; i < input->item_count; i++)
        elements += min_u64(tiler_length(tiler, tiler->items.sizes[i]), UINT64_MAX - elements);
    return elements == input->flag_count || refuse_count(input, elements, true, error);
}

bool input_flags_cover(const struct input *input, uint64_t bytes, bool is_all,
                       struct error *error) {
    if (!recipe_has_flags(&input->job->recipe) || input->size != SIZE_UNKNOWN)
        return true;
    uint64_t elements = tiler_length(&input->job->tiler, bytes);
    return (is_all ? elements == input->flag_count : elements <= input->flag_count) ||
           refuse_count(input, elements, is_all, error);
}

void input_free_flags(struct input *input) {
    if (input->flags_region)
        region_unref(input->flags_region);
    else
        input_deallocate(input, input->flags, input->flag_count);
}
