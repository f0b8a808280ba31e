/* Brings a GPU's marks to the host, by the cheapest way, and selects among them. */
#pragma once

#include "gpu/cuda/transfer.h"
#include "gpu/marks/select.h"

/* The marks themselves, a list of them, and on the host selection. */
enum {
    COLLECT_DEVICE_BITS = 2,
    COLLECT_HOST_BITS = 2 + SELECTION_BITS_PER_ELEMENT
};

/* Ends a marking stage, like select_ahead. The kernels that wrote the marks have been waited for.
 */
bool collect_marks(struct slot *slot, struct tile *tile, struct mirror marks,
                   const struct length_limits *lengths, struct error *error);
