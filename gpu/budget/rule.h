/* The rule of `budget`, for both back ends. Its items are the elements of one input. */
#pragma once

#include "gpu/tile.h"

/* The most that an input's weights may sum to. */
#define BUDGET_TOTAL_LIMIT ((uint64_t)1 << 63)
/* What a faulty item weighs. As sums saturate, an input's first fault of any kind is the item at
 * which its total passes the limit. */
#define BUDGET_FAULTY UINT64_MAX

struct budget_rule {
    uint64_t budget;
    uint64_t largest_value, heaviest;
    enum dtype dtype;
    bool has_offsets, packs_active;
};

/* An item as the input has it. Negative values have wrapped. */
struct budget_item {
    uint64_t start, end; /* its offsets, or 0 and its weight */
    uint8_t flag;
};

HOST_DEVICE uint64_t budget_add(uint64_t a, uint64_t b) {
    return a + b < a ? UINT64_MAX : a + b;
}

/* Without branches, so that it vectorises. */
HOST_DEVICE uint64_t budget_weigh(struct budget_rule rule, struct budget_item item) {
    uint64_t weight = (rule.packs_active & !item.flag) ? 0 : item.end - item.start;
    bool is_faulty = (item.end > rule.largest_value) | (item.start > item.end) | (item.flag > 1) |
                     (weight > rule.heaviest);
    return is_faulty ? BUDGET_FAULTY : weight;
}

/* Whether a chunk that weighs `load` ends before an item. An oversize item fits in no chunk, and
 * no item fits in its own. */
HOST_DEVICE bool budget_ends_before(uint64_t budget, uint64_t load, uint64_t weight) {
    return budget_add(load, weight) > budget;
}

/* What selection has made of a segment. */
struct budget_report {
    struct budget_carry carry; /* at its end, but before its last chunk is closed */
    uint32_t count;            /* of the chunks that end in it; none if it has failed */
    bool is_closed;            /* the last of them ends with it */
    bool has_fault;            /* it is the one in which its input fails */
    uint64_t faulty_index;
    struct budget_item faulty_item;
};
