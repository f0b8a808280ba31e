/* Cuts as bits: bit k, counting from the lowest of the first word, is set if element k is the last
 * of its chunk. */
#pragma once

#include <stdint.h>

#include "protocol/util.h"

enum {
    WORD_BITS = 64
};

HOST_DEVICE uint64_t bitmap_words(uint64_t bits) {
    return divide_up(bits, WORD_BITS);
}

uint64_t bitmap_count(const uint64_t *words, uint64_t word_count);

/* Writes the end of each chunk, given that bit 0 is element `start`. Returns how many. */
uint64_t bitmap_to_ends(const uint64_t *words, uint64_t word_count, uint64_t start, uint64_t *ends);
