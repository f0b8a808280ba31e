#include "daemon/input.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "protocol/placement.h"

/* Each block that is not read yet keeps one thread busy. */
enum {
    GPU_BLOCKS = 24,
    CPU_BLOCKS = 32,
    /* A long context makes for large blocks, and so for fewer. */
    READ_AHEAD_BYTES = 256 << 20,
};

static const char *kind_of(mode_t mode) {
    return S_ISFIFO(mode)   ? "a FIFO"
           : S_ISDIR(mode)  ? "a directory"
           : S_ISSOCK(mode) ? "a socket"
                            : "a device";
}

static bool ends_early(const struct input *input, uint64_t end, struct error *error) {
    return FAIL(error, ERROR_IO,
                "the file ends by byte %" PRIu64 ", not %" PRIu64 ": it is too short, or it shrank",
                end, input->offset + input->size);
}

bool input_check_file(const struct input *input, struct error *error) {
    struct stat status;
    if (input->fd < 0)
        return true;
    if (fstat(input->fd, &status) != 0)
        return FAIL(error, ERROR_IO, "cannot examine the file: %s", strerror(errno));
    if (!S_ISREG(status.st_mode))
        return FAIL(error, ERROR_BAD_INPUT, "the descriptor is %s, not a regular file",
                    kind_of(status.st_mode));
    return input->offset + input->size <= (uint64_t)status.st_size ||
           ends_early(input, (uint64_t)status.st_size, error);
}

static void read_block(struct request_errand *errand) {
    struct input_block *block = CONTAINER_OF(errand, struct input_block, reading);
    const struct input *input = block->input;
    uint64_t from = input->offset + block->block.view.start;
    for (uint64_t done = 0; done < block->capacity && !block->error.code;) {
        ssize_t moved = input->is_abandoned ? 0
                                            : pread(input->fd, block->memory + done,
                                                    block->capacity - done, (off_t)(from + done));
        if (moved > 0)
            done += (uint64_t)moved;
        else if (moved == 0)
            (void)ends_early(input, from + done, &block->error);
        else if (errno != EINTR)
            error_set(&block->error, ERROR_IO, "cannot read the file: %s", strerror(errno));
    }
}

static void on_read(struct request_errand *errand) {
    struct input_block *block = CONTAINER_OF(errand, struct input_block, reading);
    struct input *input = block->input;
    if (block->error.code)
        job_fail(input->job, &block->error);
    else
        job_fill_block(input->job, &block->block, block->block.view.start + block->capacity);
    input->request->kind->resume(input->request);
}

bool input_read_ahead(struct input *input, struct error *error) {
    if (input->fd < 0 || !input->device)
        return true;
    bool is_cpu = input->device->number == PLACE_CPU;
    int most =
        is_cpu ? (int)min_u64(CPU_BLOCKS, 2 + 2 * (uint64_t)input->device->slot_count) : GPU_BLOCKS;
    uint64_t overlap = tiler_overlap(&input->job->tiler);
    /* The CPU's blocks are small enough to be in its cache still when they are chunked. A GPU's
     * are as large as keeps every reader busy. */
    uint64_t usual = max_u64(max_u64(MIB, 8 * overlap), is_cpu ? 0 : input->size / GPU_BLOCKS);
    usual = min_u64(usual, STAGING_BLOCK_BYTES);
    uint64_t capacity = max_u64(usual, 4 * overlap);
    most = (int)min_u64((uint64_t)most, max_u64(2, READ_AHEAD_BYTES / capacity));
    error->code = ERROR_NONE;
    while (input->received < input->size && input->held_blocks < most) {
        uint64_t start = input->received ? input->received - overlap : 0;
        struct input_block *block =
            input_add_block(input, start, min_u64(capacity, input->size - start), error);
        if (!block)
            break;
        input->received = start + block->capacity;
        block->reading = (struct request_errand){.work = read_block, .on_return = on_read};
        request_send_errand(input->request, &block->reading);
    }
    return !error->code;
}
