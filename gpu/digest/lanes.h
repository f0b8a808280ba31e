/* Hashes BLAKE3 nodes side by side, one in each lane of a vector. */
#pragma once

#include <stddef.h>

#include "gpu/cpu/isa.h"
#include "gpu/digest/blake3.h"

/* A leaf, or a parent's two children. */
struct blake3_node {
    const uint8_t *data;
    struct digest *out;
    uint32_t length; /* 1 to BLAKE3_LEAF */
    uint32_t counter;
    uint32_t first_flags, last_flags; /* of its first and last block, besides the key's */
};

/* A node may overwrite its own data, or that of a node before it. */
typedef void blake3_hasher(const struct blake3_key *key, const struct blake3_node *nodes,
                           size_t count);
blake3_hasher ISA_COPIES(blake3_hash_lanes);
