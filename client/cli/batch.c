#include "client/cli/batch.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Files in /proc and /sys misstate their sizes, so the stated one only saves the last read. Returns
 * how much was read, which exceeds the limit if there may be more, or a negative errno value. */
static ssize_t read_small(const char *path, uint64_t stated_size, char *bytes) {
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return -errno;
    size_t size = 0;
    ssize_t more;
    while ((more = read(fd, bytes + size, SMALL_FILE_LIMIT + 1 - size)) > 0) {
        size += (size_t)more;
        if (size == stated_size || size > SMALL_FILE_LIMIT)
            break;
    }
    ssize_t outcome = more < 0 ? -errno : (ssize_t)size;
    close(fd);
    return outcome;
}

void batch_fill(struct batch *batch, struct walk *walk) {
    for (; walk->path && walk->size <= SMALL_FILE_LIMIT && batch->count < BATCH_FILE_LIMIT &&
           batch->size + SMALL_FILE_LIMIT < BATCH_CAPACITY;
         walk_step(walk)) {
        ssize_t size = read_small(walk->path, walk->size, batch->bytes + batch->size);
        if (size > (ssize_t)SMALL_FILE_LIMIT) {
            walk->size = UNKNOWN_SIZE;
            return;
        }
        if (size < 0 || !(batch->paths[batch->count] = strdup(walk->path))) {
            walk_fail(walk, walk->path, size < 0 ? (int)-size : ENOMEM);
            continue;
        }
        batch->sizes[batch->count++] = (uint64_t)size;
        batch->size += (uint64_t)size;
    }
}

void batch_clear(struct batch *batch) {
    while (batch->count > 0)
        free(batch->paths[--batch->count]);
    batch->size = 0;
}
