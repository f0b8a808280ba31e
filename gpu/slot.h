/* A slot is the memory, and on a GPU the streams, that one tile runs in. */
#pragma once

#include <assert.h>
#include <stdbool.h>
#include <stdint.h>

#include "protocol/util.h"

enum {
    ARENA_ALIGNMENT = 256
};

struct arena {
    uint8_t *base;
    uint64_t size, used;
};

struct slot {
    const struct driver *driver;
    int gpu;
    struct arena device; /* empty on the CPU */
    struct arena host;   /* pinned on a GPU */
    /* How many steps of exact recomputation a tile may take here. */
    uint64_t patience;

    /* CUDA only. */
    void *bulk_stream, *urgent_stream;
    void *stream;                /* whichever of the two the tile is on */
    const struct segment *table; /* the segments, where kernels can read them */
    bool is_small;               /* kernels use host memory, which saves the copies */
};

/* The memory plan has made sure that it fits. */
static inline void *arena_take(struct arena *arena, uint64_t size) {
    void *taken = arena->base + arena->used;
    arena->used += round_up(size, ARENA_ALIGNMENT);
    assert(arena->used <= arena->size);
    return taken;
}
