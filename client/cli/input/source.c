#include "client/cli/input/source.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "protocol/util.h"

bool source_open(struct source *source, const char *path, struct error *error) {
    source->bytes = source->buffer;
    source->fd = strcmp(path, "-") == 0 ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
    struct stat status;
    if (source->fd < 0 || fstat(source->fd, &status) != 0)
        return FAIL(error, ERROR_IO, "%s", strerror(errno));
    /* Files in /proc claim to be empty, so an empty file is read like a pipe. */
    off_t position = lseek(source->fd, 0, SEEK_CUR);
    source->is_regular = S_ISREG(status.st_mode) && position >= 0 && position < status.st_size;
    if (source->is_regular) {
        source->position = (uint64_t)position;
        source->file_size = (uint64_t)status.st_size;
    } else {
        (void)fcntl(source->fd, F_SETPIPE_SZ, SOURCE_CAPACITY);
    }
    return true;
}

void source_close(struct source *source) {
    if (source->fd > STDIN_FILENO)
        close(source->fd);
}

bool source_fill(struct source *source, struct error *error) {
    source->bytes = memmove(source->buffer, source->bytes, source->size);
    size_t room = SOURCE_CAPACITY - source->size;
    /* A file that grows is read up to the size it had, as the daemon would read it. */
    if (source->is_regular)
        room = min_u64(room, source->file_size - source->position - source->size);
    ssize_t size;
    while ((size = read(source->fd, source->bytes + source->size, room)) < 0) {
        if (errno != EAGAIN && errno != EINTR)
            return FAIL(error, ERROR_IO, "%s", strerror(errno));
        (void)poll(&(struct pollfd){source->fd, POLLIN, 0}, 1, -1);
    }
    source->size += (size_t)size;
    bool is_whole = source->is_regular && source->position + source->size >= source->file_size;
    if (size == 0 && source->is_regular && !is_whole)
        return FAIL(error, ERROR_IO, "the file shrank while it was read");
    source->at_end = size == 0 || is_whole;
    source->bytes[source->size] = '\0';
    return true;
}

bool source_require(struct source *source, size_t size, struct error *error) {
    while (source->size < size && !source->at_end)
        if (!source_fill(source, error))
            return false;
    return true;
}

bool source_narrow(struct source *source, uint64_t start, uint64_t size, struct error *error) {
    source->position = start;
    source->file_size = start + size;
    source->size = 0;
    source->at_end = false;
    return lseek(source->fd, (off_t)start, SEEK_SET) >= 0 ||
           FAIL(error, ERROR_IO, "%s", strerror(errno));
}

void source_consume(struct source *source, size_t size) {
    source->bytes += size;
    source->size -= size;
    source->position += size;
}

bool source_starts_with(const struct source *source, const char *prefix) {
    return source->size >= strlen(prefix) && memcmp(source->bytes, prefix, strlen(prefix)) == 0;
}
