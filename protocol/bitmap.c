#include "protocol/bitmap.h"

/* Baseline x86-64 lacks popcnt. Clones are resolved before ThreadSanitizer can start. */
#if defined(__x86_64__) && !defined(__SANITIZE_THREAD__) && !defined(__clang__)
__attribute__((target_clones("popcnt", "default")))
#endif
uint64_t
bitmap_count(const uint64_t *words, uint64_t word_count) {
    uint64_t count = 0;
    for (uint64_t i = 0; i < word_count; i++)
        count += (uint64_t)__builtin_popcountll(words[i]);
    return count;
}

uint64_t bitmap_to_ends(const uint64_t *words, uint64_t word_count, uint64_t start,
                        uint64_t *ends) {
    uint64_t count = 0;
    for (uint64_t i = 0; i < word_count; i++)
        for (uint64_t word = words[i]; word; word &= word - 1)
            ends[count++] = start + i * WORD_BITS + (uint64_t)__builtin_ctzll(word) + 1;
    return count;
}
