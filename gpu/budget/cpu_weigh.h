/* Weighs a segment's items on the CPU, a group at a time. */
#pragma once

#include "gpu/budget/rule.h"
#include "gpu/cpu/isa.h"

enum {
    CPU_GROUP = WORD_BITS
};

struct cpu_group {
    uint64_t weight; /* BUDGET_FAULTY if an item is faulty, or so heavy that the sum may wrap */
    uint64_t active;
};

struct cpu_items {
    uint64_t values[CPU_GROUP + 1], weights[CPU_GROUP];
    uint8_t flags[CPU_GROUP];
};

static inline struct budget_item cpu_item(const struct cpu_items *items, bool has_offsets,
                                          uint64_t index) {
    return (struct budget_item){has_offsets ? items->values[index] : 0,
                                items->values[index + has_offsets], items->flags[index]};
}

/* Reads and weighs up to a group of items, counted from the segment's `begin`. */
typedef struct cpu_group budget_weigher(const struct budget_rule *rule,
                                        const struct segment *segment, uint64_t first,
                                        uint64_t count, struct cpu_items *items);
budget_weigher ISA_COPIES(budget_weigh_group);
