/* The files that a command line names: its arguments in their order, and what is under each
 * directory in the order of the names' bytes. */
#pragma once

#include <fts.h>
#include <stdbool.h>
#include <stdint.h>

#include "client/cli/outputs.h"

#define UNKNOWN_SIZE UINT64_MAX

struct walk {
    char *const *paths; /* those not yet begun; ends with NULL */
    bool enters_directories;
    const struct outputs *outputs;
    FTS *tree;
    bool has_failed; /* something could not be read, and was reported */

    /* The current file, until the next step. `path` is NULL past the last. */
    const char *path;
    uint64_t size; /* known only for a regular file */
    bool is_only;  /* nothing else was named */
};

void walk_begin(struct walk *walk, char *const *paths, bool enters_directories,
                const struct outputs *outputs);
/* Of all the files, or 0 unless each is a regular one that is named. */
uint64_t walk_total_size(char *const *paths);
void walk_step(struct walk *walk);
/* Reports an errno value. */
void walk_fail(struct walk *walk, const char *path, int number);
void walk_done(struct walk *walk);
