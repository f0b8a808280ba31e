/* Bytes that are put aside, and read back in order. A tape keeps its newest page in memory. Full
 * pages go to a temporary file that all tapes share, each with the offset of the one after it. */
#pragma once

#include <stdint.h>
#include <string.h>

#include "protocol/error.h"

/* A failure is kept until spool_check. All of these structures start out zeroed. */
struct spool {
    bool is_open;
    int fd, failure;
    uint64_t size;
    size_t page_size;
};

struct tape {
    char *page;
    size_t used, room;
    uint64_t full_pages, first_offset, next_offset;
};

struct tape_reader {
    char *page;
    bool is_loaded;
    size_t at;
    uint64_t page_number, offset;
};

void spool_begin(struct spool *spool, size_t tape_count);
bool spool_check(const struct spool *spool, struct error *error);
void spool_done(struct spool *spool);

void tape_write_across(struct spool *spool, struct tape *tape, const void *bytes, size_t size);

static inline void tape_write(struct spool *spool, struct tape *tape, const void *bytes,
                              size_t size) {
    if (size >= tape->room) {
        tape_write_across(spool, tape, bytes, size);
        return;
    }
    memcpy(tape->page + tape->used, bytes, size);
    tape->used += size;
    tape->room -= size;
}

/* Returns less than `size` only at the tape's present end. If `erases`, the disk is given back. */
size_t tape_read(struct spool *spool, const struct tape *tape, struct tape_reader *reader,
                 void *bytes, size_t size, bool erases);
void tape_reader_done(struct tape_reader *reader);
void tape_done(struct tape *tape);
