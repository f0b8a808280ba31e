#include "gpu/digest/cpu.h"

#include <openssl/evp.h>
#include <string.h>

struct digest blake3_of_leaf(const struct blake3_key *key, const void *data, size_t length) {
    struct digest value = key->start;
    for (size_t at = 0; at < length; at += HASH_BLOCK) {
        uint32_t block[16] = {0};
        uint32_t size = (uint32_t)min_u64(HASH_BLOCK, length - at);
        memcpy(block, (const uint8_t *)data + at, size);
        blake3_compress(value.words, block, 0, size,
                        key->flags | (at == 0 ? BLAKE3_LEAF_START : 0) |
                            (at + size == length ? BLAKE3_LEAF_END | BLAKE3_ROOT : 0));
    }
    return value;
}

void blake3_of_nodes(const struct blake3_key *key, const struct blake3_node *nodes, size_t count) {
    static blake3_hasher *const hashers[ISA_COUNT] = {ISA_COPIES(blake3_hash_lanes)};
    hashers[isa_best()](key, nodes, count);
}

/* Nodes of different chunks share a vector, so that short chunks fill it too. */
struct queue {
    const struct blake3_key *key;
    struct blake3_node nodes[64];
    size_t count;
};

static void flush(struct queue *queue) {
    blake3_of_nodes(queue->key, queue->nodes, queue->count);
    queue->count = 0;
}

static void enqueue(struct queue *queue, struct blake3_node node) {
    queue->nodes[queue->count++] = node;
    if (queue->count == COUNT_OF(queue->nodes))
        flush(queue);
}

static void enqueue_leaves(struct queue *queue, struct chunk chunk, struct digest *values,
                           struct digest *root) {
    uint32_t count = leaf_count(chunk);
    for (uint32_t i = 0; i < count; i++)
        enqueue(queue, (struct blake3_node){
                           .data = chunk.data + (size_t)i * BLAKE3_LEAF,
                           .out = count == 1 ? root : &values[i],
                           .length = (uint32_t)min_u64(BLAKE3_LEAF, chunk.length - i * BLAKE3_LEAF),
                           .counter = i,
                           .first_flags = BLAKE3_LEAF_START,
                           .last_flags = BLAKE3_LEAF_END | (count == 1 ? BLAKE3_ROOT : 0),
                       });
}

/* Pairs off the values that stand for `width` leaves each, in place. An odd one out moves up a
 * level unchanged, which has to wait until the queue has read what it replaces. */
static void enqueue_parents(struct queue *queue, uint32_t leaves, uint32_t width,
                            struct digest *values, struct digest *root) {
    uint32_t count = (uint32_t)divide_up(leaves, width);
    uint32_t below = width > 1 ? (uint32_t)divide_up(leaves, width / 2) : 0;
    if (count > 1 && below % 2)
        values[count - 1] = values[below - 1];
    for (size_t i = 0; i < count / 2; i++)
        enqueue(queue, (struct blake3_node){
                           .data = (const uint8_t *)&values[2 * i],
                           .out = count == 2 ? root : &values[i],
                           .length = HASH_BLOCK,
                           .last_flags = BLAKE3_PARENT | (count == 2 ? BLAKE3_ROOT : 0),
                       });
}

static void hash_blake3(const struct blake3_key *key, const struct segment *segments,
                        struct chunk_list chunks, struct digest *scratch, struct digest *digests) {
    struct queue queue;
    queue.key = key;
    queue.count = 0;
    uint32_t most_leaves = 1;
    /* Width 0 is the pass over the bytes. */
    for (uint32_t width = 0; width < most_leaves; width = width ? 2 * width : 1) {
        const struct segment *segment = segments;
        for (uint32_t i = 0; i < chunks.count; i++) {
            segment = segment_holding(segment, chunks.cuts[i]);
            struct chunk chunk = chunk_at(chunks, i, segment);
            struct digest *values = scratch + first_leaf(chunks, i);
            most_leaves = (uint32_t)max_u64(most_leaves, leaf_count(chunk));
            if (width == 0)
                enqueue_leaves(&queue, chunk, values, &digests[i]);
            else
                enqueue_parents(&queue, leaf_count(chunk), width, values, &digests[i]);
        }
        flush(&queue);
    }
}

static bool hash_sha256(const struct segment *segment, struct chunk_list chunks,
                        struct digest *digests, struct error *error) {
    EVP_MD *sha256 = EVP_MD_fetch(NULL, "SHA256", NULL);
    EVP_MD_CTX *context = EVP_MD_CTX_new();
    bool ok = sha256 && context;
    for (uint32_t i = 0; ok && i < chunks.count; i++) {
        segment = segment_holding(segment, chunks.cuts[i]);
        struct chunk chunk = chunk_at(chunks, i, segment);
        ok = EVP_DigestInit_ex2(context, sha256, NULL) &&
             EVP_DigestUpdate(context, chunk.data, chunk.length) &&
             EVP_DigestFinal_ex(context, (uint8_t *)&digests[i], NULL);
    }
    EVP_MD_CTX_free(context);
    EVP_MD_free(sha256);
    return ok || FAIL(error, ERROR_INTERNAL, "OpenSSL cannot compute SHA-256");
}

bool digest_on_cpu(const struct digest_spec *spec, const struct segment *segments,
                   struct chunk_list chunks, struct digest *scratch, struct digest *digests,
                   struct error *error) {
    if (spec->kind == DIGEST_SHA256)
        return hash_sha256(segments, chunks, digests, error);
    hash_blake3(&spec->key, segments, chunks, scratch, digests);
    return true;
}
