/* What to hash, and how: a tile's chunks as both back ends see them. */
#pragma once

#include "gpu/digest/blake3.h"
#include "gpu/tile.h"

struct digest_spec {
    enum digest_kind kind;
    struct blake3_key key;
};

struct chunk_list {
    const uint32_t *cuts; /* the tile position of each chunk's last byte */
    uint32_t count;
    uint32_t overhang; /* the first chunk begins this many bytes before the tile */
};

struct chunk {
    const uint8_t *data;
    uint32_t length;
};

/* `segment` is the one that the chunk ends in. */
HOST_DEVICE struct chunk chunk_at(struct chunk_list chunks, uint32_t index,
                                  const struct segment *segment) {
    int64_t start = index ? (int64_t)chunks.cuts[index - 1] + 1 : 0;
    if (start <= segment->position)
        start = segment->begin ? -(int64_t)chunks.overhang : (int64_t)segment->position;
    int64_t begin = (int64_t)(segment->begin - segment->first);
    struct chunk chunk = {(const uint8_t *)segment->data + (begin + start - segment->position),
                          (uint32_t)(chunks.cuts[index] + 1 - start)};
    return chunk;
}

/* For chunks taken in order: the segment, from this one on, that holds the position. */
static inline const struct segment *segment_holding(const struct segment *segment,
                                                    uint32_t position) {
    while (position >= segment->position + segment_length(segment))
        segment++;
    return segment;
}

/* BLAKE3 keeps a value for each leaf. Giving each chunk a spare one saves a prefix sum. */
HOST_DEVICE uint32_t leaf_limit(uint32_t bytes, uint32_t chunks) {
    return bytes / BLAKE3_LEAF + chunks;
}

HOST_DEVICE uint32_t first_leaf(struct chunk_list chunks, uint32_t index) {
    return index ? leaf_limit(chunks.overhang + chunks.cuts[index - 1] + 1, index) : 0;
}

HOST_DEVICE uint32_t leaf_count(struct chunk chunk) {
    return (chunk.length + BLAKE3_LEAF - 1) / BLAKE3_LEAF;
}

static inline uint64_t digest_bytes(const struct digest_spec *spec, uint32_t chunks) {
    return spec->kind == DIGEST_NONE ? 0 : chunks * sizeof(struct digest);
}

static inline uint64_t digest_scratch_bytes(const struct digest_spec *spec, uint32_t bytes,
                                            uint32_t chunks) {
    return spec->kind == DIGEST_BLAKE3 ? leaf_limit(bytes, chunks) * sizeof(struct digest) : 0;
}
