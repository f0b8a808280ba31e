/* FastCDC and Xet in plain, sequential code. Only the tables are shared with the product. */
#pragma once

#include <stdbool.h>

#include "protocol/params.h"

typedef struct {
    uint8_t bytes[32];
} hash;

/* The length of the chunk that starts at `data`, with `left` bytes to go. */
uint64_t oracle_chunk_length(const struct recipe *recipe, const uint8_t *data, uint64_t left);

/* Whether the recipe has digests, and this is not the chunk's. */
bool oracle_refutes_digest(const struct recipe *recipe, const uint8_t *data, uint64_t length,
                           const hash *digest);

/* The chunks' ends count from `origin`. */
bool oracle_confirms_file_hash(const hash *digests, const uint64_t *ends, uint64_t count,
                               uint64_t origin, const hash *file_hash);
