#include "tests/cdc/oracle.h"

#include <inttypes.h>
#include <math.h>
#include <openssl/sha.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "gpu/fastcdc/constants.h"
#include "gpu/xet/constants.h"

static uint64_t fastcdc_length(const struct fastcdc_params *params, const uint8_t *data,
                               uint64_t left) {
    uint64_t bits = (uint64_t)lround(log2((double)params->avg));
    uint64_t most = min_u64(left, params->max);
    uint64_t h = 0;
    for (uint64_t i = params->min / 2 * 2; i < most / 2 * 2; i++) {
        h = 2 * h + (fastcdc_gear[data[i]] ^ params->seed);
        if (!(h &
              fastcdc_masks[i < params->avg / 2 * 2 ? bits + params->level : bits - params->level]))
            return i;
    }
    return most;
}

uint64_t oracle_chunk_length(const struct recipe *recipe, const uint8_t *data, uint64_t left) {
    if (recipe->method == METHOD_FASTCDC)
        return fastcdc_length(&recipe->params.fastcdc, data, left);
    uint64_t most = min_u64(left, 131072);
    uint64_t h = 0;
    for (uint64_t length = 1; length <= most; length++) {
        h = 2 * h + xet_gear[data[length - 1]];
        if (length >= 8192 && h >> 48 == 0)
            return length;
    }
    return most;
}

/* The compression function is the product's, which b3sum and the published hashes check. */
/* NOLINTNEXTLINE(misc-no-recursion): as the specification puts it */
static struct digest subtree(const struct blake3_key *key, const uint8_t *data, uint64_t length,
                             uint64_t leaf, uint32_t root) {
    struct digest value = key->start;
    uint32_t block[16];
    if (length > 1024) {
        uint64_t left = 1024;
        while (2 * left < length)
            left *= 2;
        struct digest children[2] = {
            subtree(key, data, left, leaf, 0),
            subtree(key, data + left, length - left, leaf + left / 1024, 0)};
        memcpy(block, children, sizeof block);
        blake3_compress(value.words, block, 0, 64, key->flags | BLAKE3_PARENT | root);
        return value;
    }
    for (uint32_t flags = BLAKE3_LEAF_START; length > 0; flags = 0) {
        uint32_t size = length < 64 ? (uint32_t)length : 64;
        memcpy(memset(block, 0, sizeof block), data, size);
        data += size;
        length -= size;
        flags |= length ? 0 : BLAKE3_LEAF_END | root;
        blake3_compress(value.words, block, (uint32_t)leaf, size, key->flags | flags);
    }
    return value;
}

static hash blake3(const struct blake3_key *key, const void *data, uint64_t length) {
    struct digest value = subtree(key, data, length, 0, BLAKE3_ROOT);
    hash out;
    memcpy(&out, &value, sizeof out);
    return out;
}

bool oracle_refutes_digest(const struct recipe *recipe, const uint8_t *data, uint64_t length,
                           const hash *digest) {
    hash right;
    if (recipe->method == METHOD_XET)
        right = blake3(&xet_data_key, data, length);
    else if (recipe->params.fastcdc.digest == DIGEST_BLAKE3)
        right = blake3(&(struct blake3_key){{HASH_IV}, 0}, data, length);
    else if (recipe->params.fastcdc.digest == DIGEST_SHA256)
        SHA256(data, length, right.bytes);
    else
        return false;
    return memcmp(&right, digest, sizeof right) != 0;
}

struct entry {
    hash hash;
    uint64_t size;
};

/* Replaces the list with its groups, and returns how many those are. */
static uint64_t merge_level(struct entry *list, uint64_t count) {
    uint64_t groups = 0;
    for (uint64_t i = 0; i < count;) {
        char text[1024];
        int length = 0;
        uint64_t size = 0;
        for (int members = 1; i < count; members++) {
            struct entry entry = list[i++];
            uint64_t w[4];
            memcpy(w, &entry.hash, sizeof w);
            length +=
                sprintf(text + length,
                        "%016" PRIx64 "%016" PRIx64 "%016" PRIx64 "%016" PRIx64 " : %" PRIu64 "\n",
                        w[0], w[1], w[2], w[3], entry.size);
            size += entry.size;
            if (members == 9 || (members >= 3 && w[3] % 4 == 0))
                break;
        }
        list[groups++] = (struct entry){blake3(&xet_node_key, text, (uint64_t)length), size};
    }
    return groups;
}

bool oracle_confirms_file_hash(const hash *digests, const uint64_t *ends, uint64_t count,
                               uint64_t origin, const hash *file_hash) {
    struct entry *list = malloc((count + 1) * sizeof *list);
    for (uint64_t i = 0; i < count; i++)
        list[i] = (struct entry){digests[i], ends[i] - (i ? ends[i - 1] : origin)};
    while (count > 1)
        count = merge_level(list, count);
    hash right = count ? blake3(&xet_file_key, &list->hash, sizeof right) : (hash){0};
    free(list);
    return memcmp(&right, file_hash, sizeof right) == 0;
}
