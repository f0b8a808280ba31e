#include "gpu/plan.h"

enum {
    LEAST_TILE = 65536,
    /* One part in this many of a slot is for the segment table, and as much for alignment. */
    OVERHEAD_SHARE = 16,
    /* A tile is at least this many times its context, which it reads in vain. */
    CONTEXT_RATIO = 8,
    /* Slots grow beyond the usual size only as far as this ratio. */
    WANTED_CONTEXT_RATIO = 3,
};

static struct footprint full_footprint(const struct driver *driver, struct workload work) {
    struct footprint footprint = stages_of(work.recipe, driver)->footprint(work.recipe);
    if (driver->backend == BACKEND_CPU || work.is_on_device)
        return footprint;
    struct traits traits = traits_of(work.recipe);
    uint64_t size = dtype_size(work.recipe->dtype) + recipe_has_flags(work.recipe);
    struct memory_cost *copies[] = {&footprint.device, &footprint.host};
    for (size_t i = 0; i < COUNT_OF(copies); i++) {
        copies[i]->fixed_bytes += (traits.behind + traits.ahead) * size;
        copies[i]->bits_per_element += 8 * size;
    }
    return footprint;
}

static uint64_t slot_bytes_for(struct memory_cost cost, uint64_t positions) {
    uint64_t usable = cost.fixed_bytes + positions / 8 * cost.bits_per_element;
    return round_up(divide_up(usable, OVERHEAD_SHARE - 2) * OVERHEAD_SHARE, 128 * KIB);
}

static uint64_t slot_for(const struct driver *driver, struct workload work, uint64_t positions) {
    struct footprint footprint = full_footprint(driver, work);
    return max_u64(slot_bytes_for(footprint.device, positions),
                   slot_bytes_for(footprint.host, positions));
}

uint64_t plan_least_slot(const struct driver *driver, struct workload work) {
    return slot_for(driver, work, LEAST_TILE);
}

uint64_t plan_wanted_slot(const struct driver *driver, struct workload work) {
    struct traits traits = traits_of(work.recipe);
    uint64_t roomy = slot_for(driver, work, WANTED_CONTEXT_RATIO * (traits.behind + traits.ahead));
    return !work.is_on_device && roomy > FULL_SLOT_BYTES ? roomy : plan_least_slot(driver, work);
}

static uint64_t fitting_elements(struct memory_cost cost, uint64_t slot_bytes) {
    if (cost.bits_per_element == 0)
        return UINT64_MAX;
    uint64_t usable = slot_bytes / OVERHEAD_SHARE * (OVERHEAD_SHARE - 2);
    return (usable - cost.fixed_bytes) * 8 / cost.bits_per_element;
}

struct tile_room plan_tile(const struct driver *driver, struct workload work, uint64_t slot_bytes,
                           uint64_t tile_bytes) {
    struct footprint footprint = full_footprint(driver, work);
    struct traits traits = traits_of(work.recipe);
    uint64_t size = dtype_size(work.recipe->dtype);

    uint64_t timely = work.is_on_device ? driver->device_tile_bytes : driver->host_tile_bytes;
    timely /= size;
    if (driver->core_nanoseconds > 0)
        timely = min_u64(timely, (uint64_t)(driver->core_nanoseconds / traits.cpu_nanoseconds));
    uint64_t positions = max_u64(timely, CONTEXT_RATIO * (traits.behind + traits.ahead));
    positions = min_u64(positions, fitting_elements(footprint.device, slot_bytes));
    positions = min_u64(positions, fitting_elements(footprint.host, slot_bytes));
    positions -= positions % (LEAST_TILE / 4);
    if (tile_bytes)
        positions = min_u64(positions, divide_up(tile_bytes, size));
    uint64_t table_bytes = slot_bytes / OVERHEAD_SHARE;
    return (struct tile_room){positions,
                              min_u64(TILE_SEGMENT_LIMIT, table_bytes / sizeof(struct segment))};
}
