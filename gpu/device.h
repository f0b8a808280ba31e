/* One GPU, or the CPU: whether it is valid, and the memory that its tiles run in. */
#pragma once

#include <pthread.h>

#include "gpu/plan.h"

enum {
    GPU_SLOTS = 6,
    /* Pinned blocks that files are read into. */
    STAGING_BLOCKS = 32,
};
#define STAGING_BLOCK_BYTES (4 * MIB + 64 * KIB)

struct device {
    const struct driver *driver;
    int number; /* PLACE_CPU for the CPU */
    struct gpu_facts facts;
    struct slot *slots;
    int slot_count;

    /* Held while memory is allocated or freed, which takes long. Comes before `lock`. */
    pthread_mutex_t equipping;
    pthread_mutex_t lock; /* guards the rest */
    bool is_valid;
    struct error why_not;
    uint64_t dropped_at;
    /* Never falls while jobs are seated, even without memory: their tiles are planned for it. */
    uint64_t slot_bytes;
    bool is_equipped;
    int jobs, holds;
    uint64_t used_at;
    int memory_calls;   /* to the driver, under way */
    uint64_t called_at; /* when the first of them began, or one last returned */
    uint8_t *staging;
    uint32_t staging_free; /* a bit for each block */
};

/* Nanoseconds on the monotonic clock. */
uint64_t device_clock(void);
uint64_t device_clock_ago(uint64_t milliseconds);

bool device_init(struct device *device, const struct driver *driver, int number, int slot_count);
void device_done(struct device *device);

/* Takes the device out of the pool, and returns whether it was in it. A probe's verdict replaces an
 * earlier reason. */
bool device_drop(struct device *device, const struct error *why, bool is_verdict);

/* If not, the error has this code and says why. */
bool device_is_valid(struct device *device, enum error_code code, struct error *error);

/* The size that the slots have, or if that is under `wanted`, the size that they could have if
 * allocated now. Asks the driver. */
bool device_slot_bytes(struct device *device, uint64_t wanted, uint64_t *slot_bytes,
                       uint64_t *free_bytes, struct error *error);

/* Keeps the slots' memory until device_let_go, allocating it if need be: at the size that is
 * set, or at `slot_bytes` if that is larger. */
bool device_hold(struct device *device, uint64_t slot_bytes, struct error *error);
void device_let_go(struct device *device);

/* Whether the driver has been measuring, allocating or freeing memory since before `cutoff`. */
bool device_is_late(struct device *device, uint64_t cutoff);

/* Frees the memory unless it was used after `cutoff`. */
void device_release_if_idle(struct device *device, uint64_t cutoff);

/* Never blocks. Null if there is no block to spare. */
void *device_take_staging(struct device *device);
void device_return_staging(struct device *device, void *block);

/* What the pools take with slots of this size. */
uint64_t device_pool_bytes(const struct device *device, uint64_t slot_bytes);
uint64_t device_pinned_bytes(const struct device *device, uint64_t slot_bytes);
