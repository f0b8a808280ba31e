/* --dedup: how much each file adds to those before it, going by its chunks' digests. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "client/cli/format.h"

struct sharing {
    uint64_t length, count;
    uint64_t unique_bytes, unique_chunks;
};

/* Starts out zeroed, but for the first two. */
struct dedup {
    enum format format;
    bool summary;

    struct seen *table;
    uint64_t capacity;
    uint32_t files; /* that have ended */
    struct sharing file, total;
};

/* Adds a chunk to the current file. Fails if memory runs out. */
bool dedup_add(struct dedup *dedup, const void *digest, uint64_t length);
void dedup_end_file(struct dedup *dedup, const char *path);
/* Forgets the current file. */
void dedup_abort_file(struct dedup *dedup);
void dedup_print_total(const struct dedup *dedup);
void dedup_done(struct dedup *dedup);
