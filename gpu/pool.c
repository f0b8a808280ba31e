#include "gpu/pool.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "gpu/cpu/isa.h"
#include "gpu/pipeline.h"
#include "protocol/placement.h"

bool pool_check_devices(const char *list, struct error *error) {
    if (strcmp(list, "all") == 0 || strcmp(list, "none") == 0)
        return true;
    for (const char *word = list;; word++) {
        size_t length = strcspn(word, ",");
        if (length == 0 ||
            (strspn(word, "0123456789") != length && strncasecmp(word, "GPU-", 4) != 0))
            return FAIL(error, ERROR_BAD_PARAMETER,
                        "devices must be all, none, or GPUs' numbers or UUIDs with commas "
                        "between, not '%s'",
                        list);
        word += length;
        if (!*word)
            return true;
    }
}

static bool list_has(const char *list, const char *wanted) {
    for (const char *word = list; *word; word += strspn(word, ",")) {
        size_t length = strcspn(word, ",");
        if (length == strlen(wanted) && strncasecmp(word, wanted, length) == 0)
            return true;
        word += length;
    }
    return false;
}

bool pool_init(struct pool *pool, const struct pool_options *options, struct error *error) {
    *pool = (struct pool){.options = *options, .probing = PTHREAD_MUTEX_INITIALIZER};
    if (!pool_check_devices(options->devices, error))
        return false;
    if (!device_init(&pool->cpu, &cpu_driver, PLACE_CPU, options->threads))
        return FAIL_NO_MEMORY(error);
    (void)snprintf(pool->cpu.facts.name, sizeof pool->cpu.facts.name, "CPU, %s",
                   isa_name(isa_best()));
    pool->cpu.is_valid = true;
    pool->cpu.slot_bytes = FULL_SLOT_BYTES;
    if (strcmp(options->devices, "none") == 0) {
        error_set(&pool->why_none, ERROR_NO_DEVICE, "the daemon's 'devices' setting is 'none'");
        pool->is_probed = true;
    }
    return true;
}

void pool_done(struct pool *pool) {
    for (int i = 0; i < pool->gpu_count; i++)
        device_done(&pool->gpus[i]);
    device_done(&pool->cpu);
}

static bool is_eligible(const struct pool *pool, const struct device *gpu, struct error *why) {
    const struct pool_options *options = &pool->options;
    char number[16];
    (void)snprintf(number, sizeof number, "%d", gpu->number);
    if (!list_has(options->devices, "all") && !list_has(options->devices, number) &&
        !list_has(options->devices, gpu->facts.uuid))
        return FAIL(why, ERROR_NO_DEVICE, "the daemon's 'devices' setting leaves it out");
    if (gpu->facts.total_memory <= options->min_device_memory)
        return FAIL(why, ERROR_NO_DEVICE,
                    "its %" PRIu64 " MiB do not exceed min-device-memory (%" PRIu64 " MiB)",
                    gpu->facts.total_memory / MIB, options->min_device_memory / MIB);
    return true;
}

static bool admit(struct pool *pool, struct device *gpu, struct error *why) {
    if (!is_eligible(pool, gpu, why) || !gpu->driver->open(gpu->number, why) ||
        !pipeline_self_test(gpu->driver, gpu->number, why)) {
        device_drop(gpu, why, true);
        return false;
    }
    pthread_mutex_lock(&gpu->lock);
    gpu->is_valid = true;
    pthread_mutex_unlock(&gpu->lock);
    pool->options.log("gpu:%d (%s) is valid", gpu->number, gpu->facts.name);
    return true;
}

static void probe(struct pool *pool) {
    struct gpu_facts facts[GPU_LIMIT];
    int count = 0;
    error_set(&pool->why_none, ERROR_NO_DEVICE, "the driver lists none");
    if (!pool->options.driver->list(facts, &count, &pool->why_none) || count == 0) {
        pool->options.log("no GPU: %s", pool->why_none.message);
        return;
    }
    for (int i = 0; i < count; i++) {
        struct device *gpu = &pool->gpus[i];
        if (!device_init(gpu, pool->options.driver, i, GPU_SLOTS)) {
            error_set(&pool->why_none, ERROR_NO_MEMORY, "out of memory");
            return;
        }
        gpu->facts = facts[i];
        pool->gpu_count++;
        struct error why;
        if (!admit(pool, gpu, &why))
            pool->options.log("gpu:%d (%s) is not valid: %s", i, facts[i].name, why.message);
    }
}

void pool_probe(struct pool *pool) {
    if (pool->is_probed)
        return;
    pthread_mutex_lock(&pool->probing);
    if (!pool->is_probed)
        probe(pool);
    pool->is_probed = true;
    pthread_mutex_unlock(&pool->probing);
}

void pool_drop(struct pool *pool, struct device *gpu, const struct error *why) {
    if (device_drop(gpu, why, false))
        pool->options.log("gpu:%d is dropped: %s", gpu->number, why->message);
}

void pool_maintain(struct pool *pool, uint64_t idle_cutoff, uint64_t retry_cutoff) {
    device_release_if_idle(&pool->cpu, idle_cutoff);
    for (int i = 0; pool->is_probed && i < pool->gpu_count; i++) {
        struct device *gpu = &pool->gpus[i];
        pthread_mutex_lock(&gpu->lock);
        bool is_due = !gpu->is_valid && gpu->dropped_at <= retry_cutoff;
        pthread_mutex_unlock(&gpu->lock);
        device_release_if_idle(gpu, is_due ? UINT64_MAX : idle_cutoff);
        struct error why;
        if (is_due)
            (void)admit(pool, gpu, &why);
    }
}

bool pool_import(struct pool *pool, struct import *import, struct error *error) {
    pool_probe(pool);
    struct error last = pool->why_none;
    for (int i = 0; i < pool->gpu_count; i++) {
        struct device *gpu = &pool->gpus[i];
        struct error invalid;
        import->gpu = i;
        if (device_is_valid(gpu, ERROR_NO_DEVICE, i ? &invalid : &last) &&
            gpu->driver->import(import, &last))
            return true;
    }
    return FAIL(error, ERROR_BAD_REGION, "the device memory opens on no GPU of the pool: %.190s",
                last.message);
}
