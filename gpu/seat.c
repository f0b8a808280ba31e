#include "gpu/seat.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "protocol/placement.h"

/* Starting CUDA and allocating the pools. */
#define GPU_START_NANOSECONDS 1e9
/* Where the link is not what bounds a GPU, fewer elements than this take no less time. */
#define GPU_FILL_ELEMENTS 3e7

static double elements_of(const struct demand *demand) {
    return (double)demand->bytes / (double)dtype_size(demand->work.recipe->dtype);
}

double demand_cpu_nanoseconds(const struct demand *demand) {
    return elements_of(demand) * traits_of(demand->work.recipe).cpu_nanoseconds;
}

static const char *why_cpu(const struct pool *pool, const struct demand *demand) {
    if (demand->placement == PLACE_CPU)
        return "it was asked for";
    if (demand->placement != PLACE_AUTO)
        return NULL;
    double on_one_core = demand_cpu_nanoseconds(demand);
    if (on_one_core <= HAND_OVER_NANOSECONDS)
        return "the job is too small to repay a launch";
    double on_all_cores = on_one_core / pool->options.threads;
    if (!pool->is_probed && (demand->bytes == SIZE_UNKNOWN || on_all_cores < GPU_START_NANOSECONDS))
        return "the job is too small to repay starting CUDA";
    if (on_all_cores < traits_of(demand->work.recipe).gpu_nanoseconds *
                           fmax(elements_of(demand), GPU_FILL_ELEMENTS))
        return "the CPU's cores are faster at it";
    return NULL;
}

struct candidate {
    struct device *gpu;
    bool is_preferred;
    int capability, jobs;
};

static int compare_candidates(const void *left, const void *right) {
    const struct candidate *a = left;
    const struct candidate *b = right;
    if (a->is_preferred != b->is_preferred)
        return b->is_preferred - a->is_preferred;
    if (a->capability != b->capability)
        return b->capability - a->capability;
    return a->jobs != b->jobs ? a->jobs - b->jobs : a->gpu->number - b->gpu->number;
}

/* The valid GPUs that the job may use, best first. `error` explains an empty list. */
static size_t rank_gpus(struct pool *pool, int placement, struct candidate *ranked,
                        struct error *error) {
    if (pool->gpu_count == 0)
        error_set(error, ERROR_NO_DEVICE, "there is no GPU: %.200s", pool->why_none.message);
    else if (placement >= pool->gpu_count)
        error_set(error, ERROR_NO_DEVICE, "there is no gpu:%d; the last is gpu:%d", placement,
                  pool->gpu_count - 1);
    size_t count = 0;
    for (int i = 0; i < pool->gpu_count; i++) {
        struct device *gpu = &pool->gpus[i];
        if ((placement >= 0 && placement != i) || !device_is_valid(gpu, ERROR_NO_DEVICE, error))
            continue;
        pthread_mutex_lock(&gpu->lock);
        ranked[count++] = (struct candidate){gpu, pool->options.use_all_gpus && gpu->jobs == 0,
                                             gpu->facts.major * 100 + gpu->facts.minor, gpu->jobs};
        pthread_mutex_unlock(&gpu->lock);
    }
    qsort(ranked, count, sizeof *ranked, compare_candidates);
    return count;
}

/* Takes the seat if the slots are allocated and large enough. */
static bool sit_if_ready(struct seat *seat, uint64_t least_slot) {
    struct device *gpu = seat->device;
    pthread_mutex_lock(&gpu->lock);
    seat->slot_bytes = gpu->slot_bytes;
    bool is_ready = gpu->is_equipped && gpu->slot_bytes >= least_slot;
    gpu->jobs += is_ready;
    pthread_mutex_unlock(&gpu->lock);
    return is_ready;
}

static void state_need(const struct seat *seat, uint64_t free_bytes, struct error *error) {
    struct error cause = *error;
    error_set(error, ERROR_NO_MEMORY,
              "the job needs %" PRIu64 " KiB of device memory, but gpu:%d has %" PRIu64
              " KiB free (%.140s)",
              seat->need / KIB, seat->device->number, free_bytes / KIB, cause.message);
}

static enum seat_outcome try_gpu(struct pool *pool, const struct demand *demand,
                                 enum seat_mode mode, struct seat *seat, struct error *error) {
    struct device *gpu = seat->device;
    uint64_t least_slot = plan_least_slot(gpu->driver, demand->work);
    uint64_t wanted_slot = plan_wanted_slot(gpu->driver, demand->work);
    seat->need = device_pool_bytes(gpu, least_slot);
    if (mode != SEAT_PREVIEW && sit_if_ready(seat, wanted_slot))
        return SEAT_FOUND;
    if (mode == SEAT_WITHOUT_BLOCKING)
        return SEAT_WOULD_BLOCK;

    uint64_t present = seat->slot_bytes;
    uint64_t free_bytes = 0;
    bool ok = device_slot_bytes(gpu, wanted_slot, &seat->slot_bytes, &free_bytes, error);
    bool is_enough = ok && seat->slot_bytes >= least_slot;
    if (is_enough && mode == SEAT_BLOCKING) {
        /* Slots in use stay: a running tile may be waiting for one that has yet to get its own. */
        if (present > 0 && present < seat->slot_bytes)
            device_release_if_idle(gpu, UINT64_MAX);
        ok = device_hold(gpu, seat->slot_bytes, error);
        is_enough = ok && sit_if_ready(seat, least_slot);
        if (ok)
            device_let_go(gpu);
    }
    if (is_enough)
        return SEAT_FOUND;
    if (ok)
        error_set(error, ERROR_NO_MEMORY, "its pool can have %" PRIu64 " KiB",
                  device_pool_bytes(gpu, seat->slot_bytes) / KIB);
    if (error->code == ERROR_NO_MEMORY)
        state_need(seat, free_bytes, error);
    else if (error->code == ERROR_DEVICE_FAILED)
        pool_drop(pool, gpu, error);
    return SEAT_REFUSED;
}

static enum seat_outcome find_gpu(struct pool *pool, const struct demand *demand,
                                  enum seat_mode mode, struct seat *seat, struct error *error) {
    if (!pool->is_probed && mode == SEAT_WITHOUT_BLOCKING)
        return SEAT_WOULD_BLOCK;
    pool_probe(pool);
    struct candidate ranked[GPU_LIMIT];
    size_t count = rank_gpus(pool, demand->placement, ranked, error);
    bool lacks_memory = false;
    for (size_t i = 0; i < count; i++) {
        *seat = (struct seat){
            .device = ranked[i].gpu,
            .reason = demand->placement >= 0 ? "it was asked for"
                                             : "it is the best valid GPU with enough memory",
        };
        enum seat_outcome outcome = try_gpu(pool, demand, mode, seat, error);
        if (outcome != SEAT_REFUSED)
            return outcome;
        lacks_memory |= error->code == ERROR_NO_MEMORY;
    }
    seat->reason = lacks_memory ? "no valid GPU has enough memory" : "there is no valid GPU";
    return SEAT_REFUSED;
}

enum seat_outcome seat_find(struct pool *pool, const struct demand *demand, enum seat_mode mode,
                            struct seat *found, struct error *error) {
    struct seat seat = {.reason = why_cpu(pool, demand)};
    struct error refusal = {0};
    enum seat_outcome outcome =
        seat.reason ? SEAT_REFUSED : find_gpu(pool, demand, mode, &seat, &refusal);
    if (outcome == SEAT_WOULD_BLOCK)
        return outcome;
    if (outcome == SEAT_REFUSED) {
        if (demand->placement != PLACE_AUTO && demand->placement != PLACE_CPU) {
            *error = refusal;
            return outcome;
        }
        seat.device = &pool->cpu;
        seat.slot_bytes = FULL_SLOT_BYTES;
    }
    seat.room =
        plan_tile(seat.device->driver, demand->work, seat.slot_bytes, pool->options.tile_bytes);
    *found = seat;
    return SEAT_FOUND;
}

void seat_leave(const struct seat *seat) {
    if (seat->device->number == PLACE_CPU)
        return;
    pthread_mutex_lock(&seat->device->lock);
    seat->device->jobs--;
    pthread_mutex_unlock(&seat->device->lock);
}
