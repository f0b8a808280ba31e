/* BLAKE3's compression function, for plain words, CPU vectors and the GPU. The specification's
 * "chunks" are called leaves here. */
#pragma once

#include "gpu/unrolled.h"
#include "protocol/util.h"

#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "digests are read and written as little-endian words"
#endif

enum {
    HASH_BLOCK = 64,
    BLAKE3_LEAF = 1024,
};

enum blake3_flag {
    BLAKE3_LEAF_START = 1,
    BLAKE3_LEAF_END = 2,
    BLAKE3_PARENT = 4,
    BLAKE3_ROOT = 8,
    BLAKE3_KEYED = 16,
};

struct digest {
    uint32_t words[8];
};

struct blake3_key {
    struct digest start;
    uint32_t flags;
};

/* SHA-256 starts from the same words. */
#define HASH_IV                                                                                    \
    {                                                                                              \
        0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a, 0x510e527f, 0x9b05688c, 0x1f83d9ab,        \
            0x5be0cd19                                                                             \
    }

/* On a GPU, rotations and XORs keep one unit busy, and sums of three would add to its load. A
 * product with a 1 that the compiler cannot see sends a sum to the idle multiplier instead. */
#ifdef __CUDACC__
static __constant__ uint32_t unseen_one = 1;
#endif
#ifdef __CUDA_ARCH__
#define HASH_ADD(a, b) ((a)*unseen_one + (b))
#else
#define HASH_ADD(a, b) ((a) + (b))
#endif

/* Defines a compression function on `word`s, which may be vectors. Leaves are counted in 32 bits.
 */
#define BLAKE3_DEFINE_COMPRESS(name, word, rotate)                                                 \
    HOST_DEVICE void name(word value[8], const word block[16], word counter, word length,          \
                          word flags) {                                                            \
        const uint32_t iv[8] = HASH_IV;                                                            \
        const uint8_t order[7][16] = {                                                             \
            {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15},                                \
            {2, 6, 3, 10, 7, 0, 4, 13, 1, 11, 12, 5, 9, 14, 15, 8},                                \
            {3, 4, 10, 12, 13, 2, 7, 14, 6, 5, 9, 0, 11, 15, 8, 1},                                \
            {10, 7, 12, 9, 14, 3, 13, 15, 4, 0, 11, 2, 5, 8, 1, 6},                                \
            {12, 13, 9, 11, 15, 10, 14, 8, 7, 2, 5, 3, 0, 1, 6, 4},                                \
            {9, 14, 11, 5, 8, 12, 15, 1, 13, 3, 0, 10, 2, 6, 4, 7},                                \
            {11, 15, 5, 0, 1, 9, 8, 6, 14, 10, 2, 12, 3, 4, 7, 13},                                \
        };                                                                                         \
        const word zero = {0};                                                                     \
        word a[4] = {value[0], value[1], value[2], value[3]};                                      \
        word b[4] = {value[4], value[5], value[6], value[7]};                                      \
        word c[4] = {zero + iv[0], zero + iv[1], zero + iv[2], zero + iv[3]};                      \
        word d[4] = {counter, zero, length, flags};                                                \
        UNROLLED for (int round = 0; round < 7; round++) {                                         \
            /* Both halves of the columns' mixing, then of the diagonals'. */                      \
            UNROLLED for (int step = 0; step < 16; step++) {                                       \
                int i = step % 4;                                                                  \
                int half = step / 4 % 2;                                                           \
                int slant = step / 8;                                                              \
                int j = (i + slant) % 4;                                                           \
                int k = (i + 2 * slant) % 4;                                                       \
                int l = (i + 3 * slant) % 4;                                                       \
                a[i] = HASH_ADD(a[i], block[order[round][8 * slant + 2 * i + half]]) + b[j];       \
                d[l] = half ? rotate(d[l] ^ a[i], 8) : rotate(d[l] ^ a[i], 16);                    \
                c[k] += d[l];                                                                      \
                b[j] = half ? rotate(b[j] ^ c[k], 7) : rotate(b[j] ^ c[k], 12);                    \
            }                                                                                      \
        }                                                                                          \
        UNROLLED for (int i = 0; i < 4; i++) {                                                     \
            value[i] = a[i] ^ c[i];                                                                \
            value[i + 4] = b[i] ^ d[i];                                                            \
        }                                                                                          \
    }

HOST_DEVICE uint32_t rotate_right(uint32_t word, int bits) {
    return word >> bits | word << (32 - bits);
}

BLAKE3_DEFINE_COMPRESS(blake3_compress, uint32_t, rotate_right)
