/* One hash is a chain of dependent steps, so several stretches advance side by side. Vector lanes
 * would need a gather for each step, which is slower than these scalar loads. */
#include "gpu/cdc/cpu_scan.h"

enum {
    LANES = 4,
    UNROLL = 8,
    PREFETCH_BYTES = 1024,
    /* With fewer bits in common, testing both masks beats the false alarms. */
    LEAST_FILTER_BITS = 10,
};

struct scan {
    const struct cdc_rule *rule;
    const struct mark_map *maps;
    const struct cdc_segment *segment;
};

static inline void record(const struct scan *scan, const uint8_t *byte, uint64_t hash) {
    uint32_t mark = scan->segment->origin + (uint32_t)(byte - scan->segment->bytes);
    uint32_t word = mark / WORD_BITS;
    uint64_t flag = (uint64_t)1 << word % WORD_BITS;
    for (int kind = 0; kind < MASK_KINDS; kind++) {
        if (hash & scan->rule->masks[kind])
            continue;
        struct mark_map map = scan->maps[kind];
        uint64_t others = map.summary[word / WORD_BITS] & flag ? map.words[word] : 0;
        map.words[word] = others | (uint64_t)1 << mark % WORD_BITS;
        map.summary[word / WORD_BITS] |= flag;
    }
}

static __attribute__((noinline, cold)) void record_rare(const struct scan *scan,
                                                        const uint8_t *byte, uint64_t hash) {
    record(scan, byte, hash);
}

static uint64_t hash_before(const uint64_t *gear, const uint8_t *byte) {
    uint64_t hash = 0;
    for (int i = -GEAR_WINDOW; i < 0; i++)
        hash = 2 * hash + gear[byte[i]];
    return hash;
}

/* Scans LANES stretches of `length` bytes. A hit passes one of the two filters. */
static inline __attribute__((always_inline)) void scan_lanes(const struct scan *scan,
                                                             const uint8_t *bytes, size_t length,
                                                             uint64_t filter, uint64_t other) {
    const uint64_t *gear = scan->rule->gear;
    uint64_t hashes[LANES];
    for (size_t lane = 0; lane < LANES; lane++)
        hashes[lane] = hash_before(gear, bytes + lane * length);
    for (const uint8_t *end = bytes + length; bytes < end; bytes += UNROLL) {
        /* The hardware fetches nothing ahead across a page's end. Lanes take turns. */
        __builtin_prefetch(bytes + (uintptr_t)bytes / UNROLL % LANES * length + PREFETCH_BYTES);
#pragma GCC unroll 32
        for (size_t i = 0; i < (size_t)UNROLL * LANES; i++) {
            const uint8_t *byte = bytes + i % LANES * length + i / LANES;
            uint64_t hash = hashes[i % LANES] = 2 * hashes[i % LANES] + gear[*byte];
            if (__builtin_expect(!(hash & filter) || !(hash & other), 0))
                record_rare(scan, byte, hash);
        }
    }
}

void cdc_scan(const struct cdc_rule *rule, const struct mark_map *maps,
              const struct cdc_segment *segment) {
    struct scan scan = {rule, maps, segment};
    /* No rule looks at the marks of an input's first bytes. */
    int32_t from = later(rule->lead, segment->first + GEAR_WINDOW);
    int32_t limit = segment->last_cut + rule->lead;
    if (from >= limit)
        return;
    const uint8_t *byte = segment->bytes + from;
    size_t length = (size_t)(limit - from) / LANES / UNROLL * UNROLL;
    uint64_t common = rule->masks[STRICT] & rule->masks[LOOSE];
    if (__builtin_popcountll(common) >= LEAST_FILTER_BITS)
        scan_lanes(&scan, byte, length, common, common);
    else
        scan_lanes(&scan, byte, length, rule->masks[STRICT], rule->masks[LOOSE]);
    byte += LANES * length;
    for (uint64_t hash = hash_before(rule->gear, byte); byte < segment->bytes + limit; byte++) {
        hash = 2 * hash + rule->gear[*byte];
        record(&scan, byte, hash);
    }
}
