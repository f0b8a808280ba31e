/* The readers of each format. Each looks at the start of the source, and sets the series up. */
#pragma once

#include "client/cli/input/series.h"

/* Reads as much as tells .npy and foreign formats apart, and refuses the latter. */
bool foreign_check(struct source *source, const struct reading *reading, struct error *error);

bool npy_begin(struct series *series, struct error *error);

/* Needs the dtype, the byte order, and the size if a header gave one. */
bool binary_begin(struct series *series, struct error *error);
bool binary_decode(struct series *series, struct block *block, struct error *error);

/* Needs what binary_begin does, and the shape. */
bool matrix_begin(struct series *series, struct error *error);
/* Whether each channel is one range of a regular file, and so needs no tape. */
bool matrix_has_ranges(const struct series *series);
bool matrix_seek_channel(struct series *series, struct error *error);

bool table_begin(struct series *series, struct error *error);
void table_free(struct table *table);

/* Reads the whole list. The samples are the vertices' degrees. */
bool edges_begin(struct series *series, struct error *error);
void edges_done(struct series *series);

/* For a reader that has consumed all of the source's buffer that is complete. */
static inline void series_follow_source(struct series *series) {
    series->at_end = series->source.at_end;
    series->needs_source = !series->source.at_end;
}
