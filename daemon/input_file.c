#include "daemon/input.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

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

void input_read_block(struct input_block *block) {
    block->reading = (struct request_errand){.work = read_block, .on_return = on_read};
    request_send_errand(block->input->request, &block->reading);
}
