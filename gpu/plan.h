/* Memory plans: how large a tile a slot holds, and how small a slot will do. */
#pragma once

#include "gpu/stages.h"

/* No more than full speed needs, unless the context is long. */
#define FULL_SLOT_BYTES (32 * MIB)

struct workload {
    const struct recipe *recipe;
    bool is_on_device; /* the input is in device memory */
};

struct tile_room {
    uint64_t positions;
    uint64_t segments;
};

/* The smallest slot that the work can run in. */
uint64_t plan_least_slot(const struct driver *driver, struct workload work);

/* The slot to grow to if memory allows: the smallest, unless a long context must be copied in with
 * each tile, and would crowd it out. */
uint64_t plan_wanted_slot(const struct driver *driver, struct workload work);

/* The tile for a slot of at least that size. `tile_bytes`, if not 0, caps its input. */
struct tile_room plan_tile(const struct driver *driver, struct workload work, uint64_t slot_bytes,
                           uint64_t tile_bytes);
