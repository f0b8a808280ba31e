/* A file's share of a result: one of its items, if it has any. */
#pragma once

#include <gpuchunk.h>

#include "client/cli/input/series.h"

struct portion {
    const gpuchunk_result *result;
    uint64_t row, first;   /* the item, and its first chunk */
    struct series *series; /* NULL in a batch */
};

static inline uint64_t portion_count(const struct portion *portion) {
    return portion->row < portion->result->items ? portion->result->counts[portion->row] : 0;
}
