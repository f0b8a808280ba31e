/* The devices that jobs can run on: which GPUs are valid, and the CPU. Thread-safe. */
#pragma once

#include <stdatomic.h>

#include "gpu/device.h"

struct pool_options {
    const struct driver *driver;
    const char *devices; /* "all", "none", or numbers and UUIDs with commas between */
    uint64_t min_device_memory;
    uint64_t tile_bytes; /* 0 for the planner's choice */
    int threads;
    bool use_all_gpus;
    void (*log)(const char *format, ...) __attribute__((format(printf, 1, 2)));
};

struct pool {
    struct pool_options options;
    struct device cpu;
    pthread_mutex_t probing;
    atomic_bool is_probed; /* the rest is fixed once this is set */
    struct device gpus[GPU_LIMIT];
    int gpu_count;
    struct error why_none; /* if there is no GPU */
};

/* Checks the form of `devices`. */
bool pool_check_devices(const char *list, struct error *error);

/* Does not touch the driver. */
bool pool_init(struct pool *pool, const struct pool_options *options, struct error *error);
void pool_done(struct pool *pool);

/* Finds and tests the GPUs, unless that is done. Blocks. */
void pool_probe(struct pool *pool);

/* Takes a GPU that failed out of the pool. */
void pool_drop(struct pool *pool, struct device *gpu, const struct error *why);

/* Frees memory not used after `idle_cutoff`, and tests again the GPUs dropped before
 * `retry_cutoff`. Both are times of device_clock. Blocks. */
void pool_maintain(struct pool *pool, uint64_t idle_cutoff, uint64_t retry_cutoff);

/* Maps another process's device memory, and sets `import->gpu` and `import->address`. Blocks. */
bool pool_import(struct pool *pool, struct import *import, struct error *error);
