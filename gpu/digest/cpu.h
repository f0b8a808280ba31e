/* Digests on the CPU. */
#pragma once

#include <stddef.h>

#include "gpu/digest/chunks.h"
#include "gpu/digest/lanes.h"

/* `scratch` has digest_scratch_bytes. */
bool digest_on_cpu(const struct digest_spec *spec, const struct segment *segments,
                   struct chunk_list chunks, struct digest *scratch, struct digest *digests,
                   struct error *error);

/* Of 1 to BLAKE3_LEAF bytes. */
struct digest blake3_of_leaf(const struct blake3_key *key, const void *data, size_t length);

/* With the widest vectors that the CPU has. */
blake3_hasher blake3_of_nodes;
