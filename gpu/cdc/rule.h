/* Where FastCDC and Xet cut. Both back ends compile this.
 *
 * A byte is marked if the gear hash of the 64 bytes that end with it has none of a mask's bits.
 * Marks depend on the content alone. Which of them become cuts depends on the cut before. */
#pragma once

#include "gpu/tile.h"
#include "gpu/unrolled.h"

enum {
    GEAR_WINDOW = 64,
    /* A segment's marks begin at a multiple of this: a byte of the summary. */
    MARK_STRIP = 8 * WORD_BITS,
    ZONE_WORDS = 6, /* they hold the longest restart zone */
    NO_CUT = 0,
};

enum mask_kind {
    STRICT,
    LOOSE,
    MASK_KINDS
};

/* All but the masks are lengths of a chunk. */
struct cdc_rule {
    uint64_t gear[256];
    uint64_t masks[MASK_KINDS];
    int32_t least;
    int32_t zone; /* so many lengths from `least` on are tested with a hash that restarts there */
    int32_t loose_from;
    int32_t untested_from;
    int32_t most;
    int32_t lead; /* 1 if the byte that hits starts the next chunk, 0 if it ends this one */
    int32_t typical;
};

HOST_DEVICE int mask_count(const struct cdc_rule *rule) {
    return rule->masks[STRICT] == rule->masks[LOOSE] ? 1 : MASK_KINDS;
}

/* A bit for each byte. A word only counts if its bit in the summary is set, and a bit of the
 * summary only if some segment may be cut in its word. The rest need not be written. */
struct mark_map {
    uint64_t *words, *summary;
};

/* A segment, with offsets that count from its `begin`. A cut is the offset of a chunk's end. */
struct cdc_segment {
    const uint8_t *bytes;
    int32_t first, limit; /* what may be read */
    int32_t last_cut;     /* the end of the input is a cut without being looked for */
    uint32_t origin;      /* the mark of offset 0; a word of marks is an aligned line of memory */
};

HOST_DEVICE uint32_t strip_count(uint32_t positions, uint32_t segments) {
    return positions / MARK_STRIP + segments;
}

HOST_DEVICE struct cdc_segment cdc_segment_of(const struct segment *segment, uint32_t index) {
    int32_t behind = (int32_t)(segment->begin - segment->first);
    const uint8_t *bytes =
        behind ? (const uint8_t *)segment->data + behind : (const uint8_t *)segment->data;
    struct cdc_segment made = {
        bytes,
        -behind,
        (int32_t)(segment->limit - segment->begin),
        (int32_t)segment_length(segment) - segment->is_last,
        strip_count(segment->position, index) * MARK_STRIP +
            (uint32_t)((uintptr_t)bytes % WORD_BITS),
    };
    return made;
}

HOST_DEVICE uint32_t lowest_bit(uint64_t word) {
#ifdef __CUDA_ARCH__
    return __ffsll((long long)word) - 1;
#else
    return (uint32_t)__builtin_ctzll(word);
#endif
}

HOST_DEVICE int32_t earlier(int32_t a, int32_t b) {
    return a < b ? a : b;
}

HOST_DEVICE int32_t later(int32_t a, int32_t b) {
    return a > b ? a : b;
}

/* The first of words [from, limit) that is not zero, or something past them. */
HOST_DEVICE uint32_t skip_zeros(const uint64_t *words, uint32_t from, uint32_t limit) {
    /* A GPU thread waits no longer for sixteen loads than for one. */
    for (; from < limit; from += 16) {
        uint64_t any = 0;
        UNROLLED for (uint32_t i = 0; i < 16; i++) any |= from + i < limit ? words[from + i] : 0;
        if (any)
            break;
    }
    while (from < limit && !words[from])
        from++;
    return from;
}

/* The first mark in [from, limit), or something past them. */
HOST_DEVICE uint32_t first_mark(struct mark_map map, uint32_t from, uint32_t limit) {
    uint32_t words = (limit + WORD_BITS - 1) / WORD_BITS;
    for (uint32_t word = from / WORD_BITS; word < words;) {
        uint64_t present = map.summary[word / WORD_BITS] >> word % WORD_BITS;
        if (!present) {
            word = WORD_BITS * skip_zeros(map.summary, word / WORD_BITS + 1,
                                          (words + WORD_BITS - 1) / WORD_BITS);
            continue;
        }
        word += lowest_bit(present);
        if (word >= words)
            break;
        uint64_t marks = map.words[word];
        if (word == from / WORD_BITS)
            marks &= UINT64_MAX << from % WORD_BITS;
        if (marks)
            return word * WORD_BITS + lowest_bit(marks);
        word++;
    }
    return limit;
}

/* On a GPU, loading a byte costs as much as loading an aligned word. */
HOST_DEVICE void load_zone(const struct cdc_segment *segment, int32_t at, uint64_t *words) {
    const uint8_t *bytes = segment->bytes + at;
    int32_t skew = (int32_t)((uintptr_t)bytes % 8);
    if (at - skew >= segment->first && at - skew + 8 * (ZONE_WORDS + 1) <= segment->limit) {
        const uint64_t *aligned = (const uint64_t *)(bytes - skew);
        UNROLLED for (int i = 0; i < ZONE_WORDS; i++) {
            words[i] = aligned[i] >> 8 * skew | aligned[i + 1] << 1 << (63 - 8 * skew);
        }
        return;
    }
    UNROLLED for (int i = 0; i < ZONE_WORDS; i++) {
        words[i] = 0;
        for (int k = 0; k < 8 && at + 8 * i + k < segment->limit; k++)
            words[i] |= (uint64_t)bytes[8 * i + k] << 8 * k;
    }
}

/* These three look for a hit among the cuts [from, limit). */
HOST_DEVICE int32_t marked_hit(struct mark_map map, uint32_t mark_of_cut_0, int32_t from,
                               int32_t limit) {
    if (from >= limit)
        return NO_CUT;
    uint32_t mark = first_mark(map, mark_of_cut_0 + from, mark_of_cut_0 + limit);
    int32_t cut = (int32_t)(mark - mark_of_cut_0);
    return cut < limit ? cut : NO_CUT;
}

HOST_DEVICE int32_t zone_hit(const struct cdc_rule *rule, const struct cdc_segment *segment,
                             int32_t start, int32_t from, int32_t limit) {
    if (from >= limit)
        return NO_CUT;
    int32_t at = start + rule->least;
    uint64_t words[ZONE_WORDS];
    load_zone(segment, at, words);
    uint64_t hash = 0;
    uint64_t marks = 0;
    UNROLLED for (int word = 0; word < ZONE_WORDS; word++) {
        UNROLLED for (int i = 8 * word; i < 8 * word + 8; i++) {
            hash = 2 * hash + rule->gear[(uint8_t)(words[word] >> i % 8 * 8)];
            bool is_strict = i < rule->loose_from - rule->least;
            if (!(hash & (is_strict ? rule->masks[STRICT] : rule->masks[LOOSE])))
                marks |= (uint64_t)1 << i;
        }
    }
    marks >>= from - at;
    int32_t hit = marks ? from + (int32_t)lowest_bit(marks) : limit;
    return hit < limit ? hit : NO_CUT;
}

HOST_DEVICE int32_t first_hit(const struct cdc_rule *rule, const struct mark_map *maps,
                              const struct cdc_segment *segment, int32_t start, int32_t from,
                              int32_t limit) {
    int32_t zone_end = start + rule->least + rule->zone;
    int32_t loose_from = start + rule->loose_from;
    uint32_t mark_of_cut_0 = segment->origin + rule->lead - 1;
    int32_t hit = zone_hit(rule, segment, start, from, earlier(zone_end, limit));
    from = later(from, zone_end);
    if (hit == NO_CUT)
        hit = marked_hit(maps[STRICT], mark_of_cut_0, from, earlier(loose_from, limit));
    if (hit == NO_CUT)
        hit = marked_hit(maps[LOOSE], mark_of_cut_0, later(from, loose_from), limit);
    return hit;
}

/* Where the chunk that begins at `start` ends, given that it is past `after`, which is not
 * negative. NO_CUT if it is past `last` too. */
HOST_DEVICE int32_t next_cut(const struct cdc_rule *rule, const struct mark_map *maps,
                             const struct cdc_segment *segment, int32_t start, int32_t after,
                             int32_t last) {
    int32_t hit = first_hit(rule, maps, segment, start, later(start + rule->least, after + 1),
                            earlier(start + rule->untested_from, last + 1));
    /* FastCDC takes bytes in pairs, so it never tests an input's odd one out. */
    if (hit != NO_CUT && (!rule->lead || start + ((hit - start) | 1) < segment->limit))
        return hit;
    return start + rule->most <= last ? start + rule->most : NO_CUT;
}

/* Where the chunk that is open at the segment's `begin` started: 0 or before. */
HOST_DEVICE int32_t open_chunk_start(const struct segment *segment, union carry carry) {
    return segment->begin ? -(int32_t)(segment->begin - carry.chunk_start) : 0;
}
