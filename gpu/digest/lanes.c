#include "gpu/digest/lanes.h"

#include <string.h>

#include "gpu/cpu/vector.h"

enum {
    WIDTH = 2 * LANES
};

typedef uint32_t words __attribute__((vector_size(4 * WIDTH)));
typedef long long quads __attribute__((vector_size(4 * WIDTH)));

static inline words rotate_words(words x, int bits) {
#if LANES == 4
    /* AVX2 cannot rotate, but moves whole bytes in one step. */
    const words bytes = {0, 0x04040404, 0x08080808, 0x0c0c0c0c,
                         0, 0x04040404, 0x08080808, 0x0c0c0c0c};
    if (bits % 8 == 0)
        return (words)_mm256_shuffle_epi8((quads)x,
                                          (quads)(bytes + rotate_right(0x03020100, bits)));
#endif
    return x >> bits | x << (32 - bits);
}

BLAKE3_DEFINE_COMPRESS(compress_lanes, words, rotate_words)

#ifdef X86
/* Sixteen bytes of every fourth block. */
static inline quads load_quarters(const uint8_t *const *blocks, int offset) {
#define QUARTER(i) _mm_loadu_si128((const void *)(blocks[4 * (i)] + offset))
#if LANES == 2
    return QUARTER(0);
#elif LANES == 4
    return _mm256_set_m128i(QUARTER(1), QUARTER(0));
#else
    return _mm512_inserti64x4(_mm512_castsi256_si512(_mm256_set_m128i(QUARTER(1), QUARTER(0))),
                              _mm256_set_m128i(QUARTER(3), QUARTER(2)), 1);
#endif
}

static inline void load_message(const uint8_t *const *blocks, words *message) {
    UNROLLED for (int i = 0; i < 16; i += 4) {
        quads rows[4];
        UNROLLED for (int k = 0; k < 4; k++) rows[k] = load_quarters(blocks + k, 4 * i);
        quads low[2] = {X86(unpacklo_epi32)(rows[0], rows[1]),
                        X86(unpacklo_epi32)(rows[2], rows[3])};
        quads high[2] = {X86(unpackhi_epi32)(rows[0], rows[1]),
                         X86(unpackhi_epi32)(rows[2], rows[3])};
        message[i] = (words)X86(unpacklo_epi64)(low[0], low[1]);
        message[i + 1] = (words)X86(unpackhi_epi64)(low[0], low[1]);
        message[i + 2] = (words)X86(unpacklo_epi64)(high[0], high[1]);
        message[i + 3] = (words)X86(unpackhi_epi64)(high[0], high[1]);
    }
}
#else
static inline void load_message(const uint8_t *const *blocks, words *message) {
    for (int i = 0; i < 16; i++)
        for (int lane = 0; lane < WIDTH; lane++)
            memcpy((uint32_t *)&message[i] + lane, blocks[lane] + 4 * i, 4);
}
#endif

/* A vector's worth of nodes. Spare lanes repeat the last node. */
struct group {
    words lengths, counters, first_flags, last_flags;
    const uint8_t *data[WIDTH];
    uint32_t whole_bytes[WIDTH]; /* in whole blocks; the rest is in `tails`, padded with zeros */
    uint8_t tails[WIDTH][HASH_BLOCK];
    uint32_t shortest, longest;
};

static void gather(struct group *group, const struct blake3_node *nodes, size_t count) {
    group->shortest = BLAKE3_LEAF;
    group->longest = 0;
    for (size_t lane = 0; lane < WIDTH; lane++) {
        const struct blake3_node *node = &nodes[min_u64(lane, count - 1)];
        uint32_t rest = node->length % HASH_BLOCK;
        group->lengths[lane] = node->length;
        group->counters[lane] = node->counter;
        group->first_flags[lane] = node->first_flags;
        group->last_flags[lane] = node->last_flags;
        group->data[lane] = node->data;
        group->whole_bytes[lane] = node->length - rest;
        group->shortest = (uint32_t)min_u64(group->shortest, node->length);
        group->longest = (uint32_t)max_u64(group->longest, node->length);
        memset(group->tails[lane], 0, HASH_BLOCK);
        if (rest)
            memcpy(group->tails[lane], node->data + node->length - rest, rest);
    }
}

static inline void load_blocks(const struct group *group, uint32_t at, words *message) {
    const uint8_t *blocks[WIDTH];
    if (at + HASH_BLOCK <= group->shortest) {
        UNROLLED for (int lane = 0; lane < WIDTH; lane++) blocks[lane] = group->data[lane] + at;
    } else {
        for (int lane = 0; lane < WIDTH; lane++)
            blocks[lane] =
                at < group->whole_bytes[lane] ? group->data[lane] + at : group->tails[lane];
    }
    load_message(blocks, message);
    /* The next group's leaves follow these in memory, and the hardware sees no pattern in them. */
    uintptr_t ahead = (uintptr_t)group->data[WIDTH - 1] + BLAKE3_LEAF + (uintptr_t)at * WIDTH;
    UNROLLED for (uintptr_t line = 0; line < WIDTH; line++)
        __builtin_prefetch((const void *)(ahead + line * HASH_BLOCK)); /* NOLINT(*-int-to-ptr) */
}

static void hash_group(const struct blake3_key *key, const struct group *group, words *values) {
    for (int i = 0; i < 8; i++)
        values[i] = (words){0} + key->start.words[i];
    for (uint32_t at = 0; at < group->longest; at += HASH_BLOCK) {
        words message[16];
        words next[8];
        load_blocks(group, at, message);
        words is_live = (words)(group->lengths > at);
        words is_last = (words)(group->lengths <= at + HASH_BLOCK);
        words lengths = (is_last & (group->lengths - at)) | (~is_last & HASH_BLOCK);
        words flags = key->flags | (is_last & group->last_flags);
        if (at == 0)
            flags |= group->first_flags;
        UNROLLED for (int i = 0; i < 8; i++) next[i] = values[i];
        compress_lanes(next, message, group->counters, lengths, flags);
        UNROLLED for (int i = 0; i < 8; i++) values[i] =
            (is_live & next[i]) | (~is_live & values[i]);
    }
}

void ISA_NAME(blake3_hash_lanes)(const struct blake3_key *key, const struct blake3_node *nodes,
                                 size_t count) {
    for (size_t done = 0; done < count; done += WIDTH) {
        size_t used = min_u64(WIDTH, count - done);
        struct group group;
        words values[8];
        gather(&group, nodes + done, used);
        hash_group(key, &group, values);
        for (size_t lane = 0; lane < used; lane++)
            for (int i = 0; i < 8; i++)
                nodes[done + lane].out->words[i] = values[i][lane];
    }
}
