#include "client/input.h"

#include <inttypes.h>

#include "protocol/method.h"
#include "protocol/util.h"

bool options_to_message(const gpuchunk_options *options, const char *dtype, struct message *message,
                        struct error *error) {
    *message = options->request;
    struct recipe *recipe = &message->recipe;
    if (!dtype && methods[recipe->method].input != INPUT_BYTES)
        return FAIL(error, ERROR_BAD_PARAMETER, "%s needs a dtype: one of " DTYPE_NAMES,
                    methods[recipe->method].name);
    return dtype_parse(dtype ? dtype : "u8", &recipe->dtype, error) && recipe_check(recipe, error);
}

static bool use_buffer(gpuchunk_job *job, enum buffer_use use, gpuchunk_buffer *buffer,
                       struct error *error) {
    job->buffers[use] = buffer;
    return buffer->client == job->client ||
           FAIL(error, ERROR_BAD_REGION, "the buffer belongs to another client");
}

static bool check_shape(const gpuchunk_input *input, struct error *error) {
    for (size_t i = 0; i < COUNT_OF(input->reserved); i++)
        if (input->reserved[i])
            return FAIL(error, ERROR_BAD_PARAMETER, "the input's reserved fields must be zero");
    if (!input->sizes)
        return (!input->items && !input->offsets) ||
               FAIL(error, ERROR_BAD_PARAMETER, "a batch needs its items' sizes");
    if (input->items == 0 || input->items > BATCH_ITEM_LIMIT)
        return FAIL(error, input->items ? ERROR_TOO_LARGE : ERROR_BAD_PARAMETER,
                    "a batch must have 1 to %d items, not %" PRIu64, BATCH_ITEM_LIMIT,
                    input->items);
    return !input->offsets || input->source == GPUCHUNK_BUFFER ||
           FAIL(error, ERROR_BAD_PARAMETER, "only items in a buffer can have offsets");
}

/* Lays the items end to end. `offsets`, if given, receives where each starts. */
static bool pack_items(const gpuchunk_input *input, uint64_t *offsets, uint64_t *size,
                       struct error *error) {
    uint64_t total = 0;
    for (uint64_t i = 0; i < input->items; i++) {
        if (offsets)
            offsets[i] = total;
        if (__builtin_add_overflow(total, input->sizes[i], &total))
            return FAIL(error, ERROR_TOO_LARGE, "the sizes of the batch's items overflow");
    }
    *size = total;
    return true;
}

static bool read_from_memory(gpuchunk_job *job, const gpuchunk_input *input, struct error *error) {
    uint64_t size = input->size;
    if (input->sizes && !pack_items(input, NULL, &size, error))
        return false;
    if (!input->data)
        return size == 0 || FAIL(error, ERROR_BAD_PARAMETER, "the input has no data");
    job->upload.data = (struct iovec){(uint8_t *)input->data + input->offset, size};
    return true;
}

static bool read_from_buffer(gpuchunk_job *job, const gpuchunk_input *input, struct error *error) {
    if (!input->buffer)
        return FAIL(error, ERROR_BAD_PARAMETER, "the input has no buffer");
    job->request.region = input->buffer->region;
    job->request.offset = input->offset;
    struct iovec *offsets = &job->upload.tables[1];
    *offsets = (struct iovec){(void *)input->offsets, job->upload.tables[0].iov_len};
    if (input->sizes && !input->offsets) {
        if (!array_reserve_recycled(&job->packed_offsets, offsets->iov_len, SPARE_OFFSETS))
            return FAIL_NO_MEMORY(error);
        offsets->iov_base = job->packed_offsets.data;
        if (!pack_items(input, offsets->iov_base, &(uint64_t){0}, error))
            return false;
    }
    return use_buffer(job, USE_INPUT, input->buffer, error);
}

static bool set_input(gpuchunk_job *job, const gpuchunk_input *input, struct error *error) {
    job->request.items = input->items;
    job->request.size = input->sizes ? 0 : input->size;
    job->upload.tables[0] = (struct iovec){(void *)input->sizes, input->items * sizeof(uint64_t)};
    job->collector.items = input->sizes ? input->items : 1;
    switch (input->source) {
    case GPUCHUNK_MEMORY:
        return read_from_memory(job, input, error);
    case GPUCHUNK_BUFFER:
        return read_from_buffer(job, input, error);
    case GPUCHUNK_FILE:
        job->request.offset = input->offset;
        return true;
    case GPUCHUNK_STREAM:
        job->is_stream = job->streaming = true;
        return true;
    }
    return FAIL(error, ERROR_BAD_PARAMETER, "unknown source of input %d", (int)input->source);
}

static bool set_flags(gpuchunk_job *job, const gpuchunk_input *input, struct error *error) {
    job->request.active_size = input->active_size;
    if (input->active && input->active_buffer)
        return FAIL(error, ERROR_BAD_PARAMETER,
                    "the active flags cannot be both in memory and in a buffer");
    if (input->active) {
        job->upload.flags =
            (struct iovec){(uint8_t *)input->active + input->active_offset, input->active_size};
        return true;
    }
    if (!input->active_buffer)
        return input->active_size == 0 ||
               FAIL(error, ERROR_BAD_PARAMETER, "the active flags have a size but no data");
    job->request.active_region = input->active_buffer->region;
    job->request.active_offset = input->active_offset;
    return use_buffer(job, USE_FLAGS, input->active_buffer, error);
}

static bool set_output(gpuchunk_job *job, gpuchunk_buffer *output, struct error *error) {
    job->collector.form = job->request.cuts;
    job->collector.columns = recipe_columns(&job->request.recipe);
    if (!output)
        return true;
    job->request.output = output->region;
    job->collector.output = output->data;
    job->collector.layout =
        output_layout_of(recipe_columns(&job->request.recipe), job->request.cuts, output->size);
    return use_buffer(job, USE_OUTPUT, output, error);
}

gpuchunk_job *input_to_request(gpuchunk_client *client, const gpuchunk_options *options,
                               const gpuchunk_input *input, struct error *error) {
    gpuchunk_options own = *options;
    if ((input->active || input->active_buffer) &&
        !recipe_set_flag(&own.request.recipe, ACTIVE_PARAM, true, error))
        return NULL;
    struct message run;
    if (!options_to_message(&own, input->dtype, &run, error) || !check_shape(input, error))
        return NULL;
    run.op = OP_RUN;
    run.fds = input->source == GPUCHUNK_FILE;
    gpuchunk_job *job = request_create(client, &run, input->fd, error);
    if (job && set_input(job, input, error) && set_flags(job, input, error) &&
        set_output(job, options->output, error))
        return job;
    request_destroy(job);
    return NULL;
}
