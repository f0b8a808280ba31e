/* The tree over an input's chunks, whose root gives the file hash. */
#pragma once

#include <stddef.h>

#include "gpu/digest/blake3.h"

enum {
    XET_GROUP_LIMIT = 9,
    /* Groups have three members or more, so the longest input needs no more. */
    XET_LEVELS = 33,
};

/* A chunk, at level 0, or a group of nodes of the level below. */
struct xet_node {
    struct digest hash;
    uint64_t size;
    uint64_t level;
};

struct xet_group {
    size_t count;
    struct xet_node members[XET_GROUP_LIMIT];
};

/* It is empty if its height is 0. */
struct xet_tree {
    size_t height;
    struct xet_group open[XET_LEVELS];
};

/* Hashes those groups among consecutive chunks that are the same whatever came before, so that
 * little is left to do in order. Returns how many nodes now stand for the chunks. */
size_t xet_condense(struct xet_node *nodes, size_t count);

/* Appends chunks, condensed or not. */
void xet_tree_add(struct xet_tree *tree, const struct xet_node *nodes, size_t count);

/* Returns the file hash, and empties the tree. */
struct digest xet_tree_finish(struct xet_tree *tree);
