/* The CPU's vector code: the sums of a segment's items, a group at a time. */
#pragma once

#include "gpu/budget/rule.h"
#include "gpu/cpu/isa.h"

enum {
    CPU_GROUP = WORD_BITS
};

struct cpu_group {
    uint64_t weight; /* BUDGET_FAULTY if an item may be faulty, or the sum may have wrapped */
    uint64_t active;
};

typedef void budget_summer(const struct budget_rule *rule, const struct segment *segment,
                           struct cpu_group *groups);
budget_summer ISA_COPIES(budget_sum_groups);
