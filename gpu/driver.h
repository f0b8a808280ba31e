/* What the pool and the pipeline need from a kind of device. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "gpu/slot.h"
#include "gpu/tile.h"
#include "protocol/error.h"
#include "protocol/message.h"

enum backend {
    BACKEND_CPU,
    BACKEND_CUDA,
    BACKEND_COUNT
};

enum {
    GPU_LIMIT = 32
};

struct gpu_facts {
    char name[96], uuid[48];
    int major, minor;
    uint64_t total_memory;
};

/* Another process's device memory, mapped here. */
struct import {
    enum memory_kind kind;
    uint8_t handle[CUDA_IPC_HANDLE_BYTES]; /* for MEMORY_CUDA_IPC */
    int fd;                                /* for MEMORY_CUDA_FD */
    uint64_t size;
    int gpu;
    void *address;
};

/* Any of these may block. The CPU's driver has only those from `equip` to `upload`. */
struct driver {
    enum backend backend;
    uint64_t host_tile_bytes, device_tile_bytes; /* the input of a full tile */
    /* If not 0, the most that a tile takes one core: a costly method then spreads even a short
     * input over the cores. */
    double core_nanoseconds;

    /* Gives `slot->gpu` arenas of `size` bytes. */
    bool (*equip)(struct slot *slot, uint64_t size, struct error *error);
    void (*strip)(struct slot *slot);
    /* Points the segments at memory that the device can read. */
    bool (*upload)(struct slot *slot, struct tile *tile, struct error *error);

    /* Waits until a failed tile no longer reads its input. */
    void (*settle)(struct slot *slot);
    /* Whether there has been an error that only a new process recovers from. Never blocks. */
    bool (*is_lost)(void);
    bool (*list)(struct gpu_facts gpus[GPU_LIMIT], int *count, struct error *error);
    /* Makes a context, and checks that this build has code for the GPU. */
    bool (*open)(int gpu, struct error *error);
    bool (*free_memory)(int gpu, uint64_t *bytes, struct error *error);
    /* Pinned memory serves every GPU; `gpu` is any that is open. */
    bool (*pin)(int gpu, void *memory, uint64_t size, bool is_writable, struct error *error);
    void (*unpin)(int gpu, void *memory);
    /* Fails with ERROR_BAD_REGION unless the memory is on `import->gpu`. */
    bool (*import)(struct import *import, struct error *error);
    void (*unimport)(const struct import *import);
};

extern const struct driver cpu_driver;
/* In a build without CUDA it lists no GPUs, and says why. */
extern const struct driver cuda_driver;
