#include "gpu/device.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>

#include "protocol/placement.h"

#define STAGING_BYTES (STAGING_BLOCKS * STAGING_BLOCK_BYTES)

uint64_t device_clock(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

uint64_t device_clock_ago(uint64_t milliseconds) {
    uint64_t now = device_clock();
    return now - min_u64(now / 1000000, milliseconds) * 1000000;
}

bool device_init(struct device *device, const struct driver *driver, int number, int slot_count) {
    *device = (struct device){
        .driver = driver,
        .number = number,
        .slots = calloc((size_t)slot_count, sizeof(struct slot)),
        .slot_count = slot_count,
        .equipping = PTHREAD_MUTEX_INITIALIZER,
        .lock = PTHREAD_MUTEX_INITIALIZER,
    };
    return device->slots != NULL;
}

static void begin_memory_call(struct device *device) {
    pthread_mutex_lock(&device->lock);
    if (device->memory_calls++ == 0)
        device->called_at = device_clock();
    pthread_mutex_unlock(&device->lock);
}

static void end_memory_call(struct device *device) {
    pthread_mutex_lock(&device->lock);
    device->memory_calls--;
    device->called_at = device_clock();
    pthread_mutex_unlock(&device->lock);
}

bool device_is_late(struct device *device, uint64_t cutoff) {
    pthread_mutex_lock(&device->lock);
    bool is_late = device->memory_calls > 0 && device->called_at < cutoff;
    pthread_mutex_unlock(&device->lock);
    return is_late;
}

static void strip_slots(struct device *device, int count) {
    for (int i = 0; i < count; i++)
        device->driver->strip(&device->slots[i]);
}

static bool equip_slots(struct device *device, uint64_t slot_bytes, struct error *error) {
    for (int i = 0; i < device->slot_count; i++) {
        device->slots[i] = (struct slot){.driver = device->driver, .gpu = device->number};
        if (!device->driver->equip(&device->slots[i], slot_bytes, error)) {
            strip_slots(device, i);
            return false;
        }
    }
    return true;
}

/* Null is no failure: files are then read into pageable memory. */
static uint8_t *new_staging(struct device *device) {
    if (device->number == PLACE_CPU)
        return NULL;
    void *staging =
        mmap(NULL, STAGING_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (staging == MAP_FAILED)
        return NULL;
    (void)madvise(staging, STAGING_BYTES, MADV_HUGEPAGE);
    struct error ignored;
    if (device->driver->pin(device->number, staging, STAGING_BYTES, true, &ignored))
        return staging;
    munmap(staging, STAGING_BYTES);
    return NULL;
}

void device_release_if_idle(struct device *device, uint64_t cutoff) {
    pthread_mutex_lock(&device->equipping);
    pthread_mutex_lock(&device->lock);
    bool is_idle = device->holds == 0 && device->used_at <= cutoff;
    bool frees_slots = is_idle && device->is_equipped;
    /* A read that hangs keeps its block, and so the others, but not the GPU's memory. */
    uint8_t *staging = is_idle && device->staging_free == UINT32_MAX ? device->staging : NULL;
    if (staging) {
        device->staging = NULL;
        device->staging_free = 0;
    }
    if (is_idle) {
        device->is_equipped = false;
        if (device->jobs == 0 && device->number != PLACE_CPU)
            device->slot_bytes = 0;
    }
    pthread_mutex_unlock(&device->lock);
    begin_memory_call(device);
    if (frees_slots)
        strip_slots(device, device->slot_count);
    if (staging) {
        device->driver->unpin(device->number, staging);
        munmap(staging, STAGING_BYTES);
    }
    end_memory_call(device);
    pthread_mutex_unlock(&device->equipping);
}

void device_done(struct device *device) {
    device_release_if_idle(device, UINT64_MAX);
    free(device->slots);
}

bool device_drop(struct device *device, const struct error *why, bool is_verdict) {
    pthread_mutex_lock(&device->lock);
    bool was_valid = device->is_valid;
    /* Jobs that fail on a dropped device must not hide the first cause. */
    if (was_valid || is_verdict) {
        device->why_not = *why;
        device->dropped_at = device_clock();
    }
    device->is_valid = false;
    pthread_mutex_unlock(&device->lock);
    return was_valid;
}

bool device_slot_bytes(struct device *device, uint64_t wanted, uint64_t *slot_bytes,
                       uint64_t *free_bytes, struct error *error) {
    begin_memory_call(device);
    bool is_known = device->driver->free_memory(device->number, free_bytes, error);
    end_memory_call(device);
    if (!is_known)
        return false;
    pthread_mutex_lock(&device->lock);
    uint64_t present = device->slot_bytes;
    uint64_t own = device->is_equipped ? device_pool_bytes(device, present) : 0;
    pthread_mutex_unlock(&device->lock);
    uint64_t affordable = (*free_bytes + own) / 2 / (uint64_t)device->slot_count;
    affordable = min_u64(max_u64(FULL_SLOT_BYTES, wanted), affordable - affordable % (64 * KIB));
    *slot_bytes = present >= wanted ? present : max_u64(present, affordable);
    return true;
}

static bool hold_if_equipped(struct device *device) {
    pthread_mutex_lock(&device->lock);
    bool is_equipped = device->is_equipped;
    device->holds += is_equipped;
    pthread_mutex_unlock(&device->lock);
    return is_equipped;
}

/* Whoever holds `equipping` may read `slot_bytes` and `staging`: nobody else writes them. */
static bool equip_and_hold(struct device *device, uint64_t slot_bytes, struct error *error) {
    slot_bytes = max_u64(slot_bytes, device->slot_bytes);
    if (!equip_slots(device, slot_bytes, error))
        return false;
    uint8_t *staging = device->staging ? NULL : new_staging(device);
    pthread_mutex_lock(&device->lock);
    if (staging) {
        device->staging = staging;
        device->staging_free = UINT32_MAX;
    }
    device->slot_bytes = slot_bytes;
    device->is_equipped = true;
    device->holds++;
    pthread_mutex_unlock(&device->lock);
    return true;
}

bool device_is_valid(struct device *device, enum error_code code, struct error *error) {
    pthread_mutex_lock(&device->lock);
    bool is_valid = device->is_valid || FAIL(error, code, "gpu:%d is not valid: %.200s",
                                             device->number, device->why_not.message);
    pthread_mutex_unlock(&device->lock);
    return is_valid;
}

bool device_hold(struct device *device, uint64_t slot_bytes, struct error *error) {
    if (!device_is_valid(device, ERROR_DEVICE_FAILED, error))
        return false;
    if (hold_if_equipped(device))
        return true;
    pthread_mutex_lock(&device->equipping);
    begin_memory_call(device);
    bool ok = hold_if_equipped(device) || equip_and_hold(device, slot_bytes, error);
    end_memory_call(device);
    pthread_mutex_unlock(&device->equipping);
    return ok;
}

void device_let_go(struct device *device) {
    pthread_mutex_lock(&device->lock);
    device->holds--;
    device->used_at = device_clock();
    pthread_mutex_unlock(&device->lock);
}

void *device_take_staging(struct device *device) {
    uint8_t *block = NULL;
    pthread_mutex_lock(&device->lock);
    if (device->staging_free) {
        block = device->staging + STAGING_BLOCK_BYTES * __builtin_ctz(device->staging_free);
        device->staging_free &= device->staging_free - 1;
    }
    pthread_mutex_unlock(&device->lock);
    return block;
}

void device_return_staging(struct device *device, void *block) {
    pthread_mutex_lock(&device->lock);
    device->staging_free |= 1U << ((uint8_t *)block - device->staging) / STAGING_BLOCK_BYTES;
    pthread_mutex_unlock(&device->lock);
}

uint64_t device_pool_bytes(const struct device *device, uint64_t slot_bytes) {
    return device->number == PLACE_CPU ? 0 : slot_bytes * (uint64_t)device->slot_count;
}

uint64_t device_pinned_bytes(const struct device *device, uint64_t slot_bytes) {
    return device->number == PLACE_CPU ? 0 : device_pool_bytes(device, slot_bytes) + STAGING_BYTES;
}
