/* Runs one tile in one slot. Tiles in different slots overlap their copies and kernels. */
#pragma once

#include "gpu/stages.h"

/* Brings the input to the device and marks it. Check `tile->is_refused` afterwards. */
bool pipeline_mark(struct slot *slot, struct tile *tile, struct error *error);

/* Follows the marking where selection is chained, in the order of the input's tiles. */
bool pipeline_select(struct slot *slot, struct tile *tile, union carry *carry, struct error *error);

/* Follows once the cuts are final. Check `tile->is_refused` afterwards. */
bool pipeline_describe(struct slot *slot, struct tile *tile, struct error *error);

/* Comes last where the traits have a tally, in the order of the input's tiles. */
bool pipeline_join(struct slot *slot, struct tile *tile, void *tally, struct error *error);

/* Chunks a known series on a GPU and on the CPU, and compares the cuts. */
bool pipeline_self_test(const struct driver *driver, int gpu, struct error *error);
