/* Where a job's columns go: into its pieces, or into its output region. */
#pragma once

#include "protocol/message.h"
#include "protocol/method.h"

/* The bytes of a column for that many chunks and items. */
static inline uint64_t column_bytes(const struct column *column, enum cuts_form form,
                                    uint64_t chunks, uint64_t items) {
    return column->size * (column->is_per_item ? items : form == CUTS_COUNT ? 0 : chunks);
}

/* Given an output region, whether the column goes there. */
static inline bool column_is_output(const struct column *column, enum cuts_form form) {
    return form == CUTS_ENDS && !column->is_per_item;
}

/* The cuts come first. They and the columns each have room for the same number of chunks. */
struct output_layout {
    uint64_t cuts_size;
    uint64_t offsets[COLUMN_LIMIT];
};

static inline struct output_layout output_layout_of(struct columns columns, enum cuts_form form,
                                                    uint64_t region_size) {
    struct output_layout layout = {0};
    uint64_t chunk_size = sizeof(uint64_t);
    for (size_t i = 0; i < columns.count; i++) {
        layout.offsets[i] = chunk_size;
        chunk_size += column_is_output(&columns.each[i], form) ? columns.each[i].size : 0;
    }
    uint64_t chunks = region_size / chunk_size;
    layout.cuts_size = chunks * sizeof(uint64_t);
    for (size_t i = 0; i < columns.count; i++)
        layout.offsets[i] *= chunks;
    return layout;
}
