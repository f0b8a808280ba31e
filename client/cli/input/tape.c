#include "client/cli/input/tape.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "client/cli/input/source.h"
#include "protocol/util.h"

#define ALL_PAGES (16 * (uint64_t)SOURCE_CAPACITY)
#define LEAST_PAGE max_u64(SOURCE_CAPACITY / 256, 2 * LINK_SIZE)
#define LINK_SIZE sizeof(uint64_t)

/* /tmp is often memory. */
static const char *folder(void) {
    const char *chosen = getenv("TMPDIR");
    return chosen && *chosen ? chosen : "/var/tmp";
}

void spool_begin(struct spool *spool, size_t tape_count) {
    spool->page_size = round_up(min_u64(ALL_PAGES / tape_count, SOURCE_CAPACITY), LEAST_PAGE);
}

bool spool_check(const struct spool *spool, struct error *error) {
    return !spool->failure ||
           FAIL(error, ERROR_IO, "cannot use a temporary file in %s (TMPDIR names the folder): %s",
                folder(), strerror(spool->failure));
}

void spool_done(struct spool *spool) {
    if (spool->is_open)
        close(spool->fd);
}

static bool fail(struct spool *spool) {
    spool->failure = errno;
    return false;
}

static bool open_file(struct spool *spool) {
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/gpuchunk-XXXXXX", folder());
    spool->fd = mkostemp(path, O_CLOEXEC);
    spool->is_open = spool->fd >= 0;
    return (spool->is_open && unlink(path) == 0) || fail(spool);
}

static uint64_t allot_page(struct spool *spool) {
    spool->size += spool->page_size;
    return spool->size - spool->page_size;
}

static size_t payload_size(const struct spool *spool) {
    return spool->page_size - LINK_SIZE;
}

static bool store_page(struct spool *spool, struct tape *tape) {
    if (!spool->is_open && !open_file(spool))
        return false;
    if (tape->full_pages == 0)
        tape->next_offset = tape->first_offset = allot_page(spool);
    uint64_t link = allot_page(spool);
    memcpy(tape->page + payload_size(spool), &link, LINK_SIZE);
    errno = ENOSPC; /* the cause of a short write */
    if (pwrite(spool->fd, tape->page, spool->page_size, (off_t)tape->next_offset) !=
        (ssize_t)spool->page_size)
        return fail(spool);
    tape->next_offset = link;
    tape->full_pages++;
    return true;
}

static bool turn_page(struct spool *spool, struct tape *tape) {
    if (tape->page ? !store_page(spool, tape) : !(tape->page = malloc(spool->page_size)))
        return fail(spool);
    tape->used = 0;
    tape->room = payload_size(spool);
    return true;
}

void tape_write_across(struct spool *spool, struct tape *tape, const void *bytes, size_t size) {
    for (size_t done = 0, part; done < size; done += part) {
        if (spool->failure || (tape->room == 0 && !turn_page(spool, tape)))
            return;
        part = min_u64(size - done, tape->room);
        memcpy(tape->page + tape->used, (const char *)bytes + done, part);
        tape->used += part;
        tape->room -= part;
    }
}

static bool load_page(struct spool *spool, const struct tape *tape, struct tape_reader *reader,
                      bool erases) {
    off_t offset = (off_t)(reader->page_number == 0 ? tape->first_offset : reader->offset);
    if (!reader->page && !(reader->page = malloc(spool->page_size)))
        return fail(spool);
    errno = EIO; /* the cause of a short read */
    if (pread(spool->fd, reader->page, spool->page_size, offset) != (ssize_t)spool->page_size)
        return fail(spool);
    if (erases)
        (void)fallocate(spool->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, offset,
                        (off_t)spool->page_size);
    memcpy(&reader->offset, reader->page + payload_size(spool), LINK_SIZE);
    reader->is_loaded = true;
    return true;
}

size_t tape_read(struct spool *spool, const struct tape *tape, struct tape_reader *reader,
                 void *bytes, size_t size, bool erases) {
    size_t done = 0;
    while (done < size) {
        bool is_stored = reader->page_number < tape->full_pages;
        if (is_stored && !reader->is_loaded && !load_page(spool, tape, reader, erases))
            break;
        size_t left = (is_stored ? payload_size(spool) : tape->used) - reader->at;
        if (left > 0) {
            size_t part = min_u64(size - done, left);
            memcpy((char *)bytes + done, (is_stored ? reader->page : tape->page) + reader->at,
                   part);
            reader->at += part;
            done += part;
        } else if (is_stored) {
            reader->page_number++;
            reader->at = 0;
            reader->is_loaded = false;
        } else {
            break;
        }
    }
    return done;
}

void tape_reader_done(struct tape_reader *reader) {
    free(reader->page);
    *reader = (struct tape_reader){0};
}

void tape_done(struct tape *tape) {
    free(tape->page);
    *tape = (struct tape){0};
}
