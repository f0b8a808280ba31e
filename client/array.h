/* Growing arrays of bytes that stay cheap at hundreds of megabytes. A zeroed one is empty. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "protocol/method.h"

struct array {
    void *data;
    size_t size, capacity;
};

static inline void *array_end(const struct array *array) {
    return array->data ? (char *)array->data + array->size : NULL;
}

/* Makes room for `extra` bytes past the end. */
bool array_reserve(struct array *array, size_t extra);
bool array_append(struct array *array, const void *bytes, size_t size);
/* Gives back capacity that is far beyond the size. */
void array_trim(struct array *array);
void array_free(struct array *array);

/* Fresh pages cost more than filling them, so the process keeps one large block for each of these
 * uses, from one job to the next. */
enum spare {
    SPARE_CUTS,
    SPARE_COUNTS,
    SPARE_LENGTHS,
    SPARE_OFFSETS,
    SPARE_COLUMNS, /* one for each */
    SPARE_LIMIT = SPARE_COLUMNS + COLUMN_LIMIT,
};

/* array_reserve and array_free, trading in that block. */
bool array_reserve_recycled(struct array *array, size_t extra, enum spare spare);
void array_recycle(struct array *array, enum spare spare);
void array_drop_spares(void);
