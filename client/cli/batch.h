/* Small files, read end to end into memory so that one job chunks them all. */
#pragma once

#include "client/cli/walk.h"
#include "protocol/util.h"

#define BATCH_CAPACITY (4 * MIB)
#define SMALL_FILE_LIMIT (256 * KIB)

enum {
    BATCH_FILE_LIMIT = 1024,
};

struct batch {
    char *bytes; /* the caller's, with room for BATCH_CAPACITY */
    uint64_t size, count;
    uint64_t sizes[BATCH_FILE_LIMIT];
    char *paths[BATCH_FILE_LIMIT];
};

/* Takes files from the walk until the batch is full or the next one is not small. Reports those
 * that cannot be read, and passes over them. */
void batch_fill(struct batch *batch, struct walk *walk);
void batch_clear(struct batch *batch);
