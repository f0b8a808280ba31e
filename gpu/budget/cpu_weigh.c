#include "gpu/budget/cpu_weigh.h"

#include "protocol/load.h"

/* Inlined with constants, which give the loops their fixed shape. */
static inline __attribute__((always_inline)) struct cpu_group
weigh(struct budget_rule rule, const struct segment *segment, uint64_t first, uint64_t count,
      struct cpu_items *items, bool has_offsets) {
    load_integers(rule.dtype, segment->data, first, count + has_offsets, items->values);
    if (segment->flags)
        memcpy(items->flags, segment->flags + first, count);
    else
        memset(items->flags, 0, count);
    struct cpu_group group = {0};
    uint64_t bits = 0;
    for (uint64_t i = 0; i < count; i++) {
        uint64_t weight = items->weights[i] = budget_weigh(rule, cpu_item(items, has_offsets, i));
        bits |= weight;
        group.weight += weight;
        group.active += items->flags[i];
    }
    if (bits >= BUDGET_TOTAL_LIMIT / CPU_GROUP)
        group.weight = BUDGET_FAULTY;
    return group;
}

struct cpu_group ISA_NAME(budget_weigh_group)(const struct budget_rule *rule,
                                              const struct segment *segment, uint64_t first,
                                              uint64_t count, struct cpu_items *items) {
    if (count < CPU_GROUP)
        return weigh(*rule, segment, first, count, items, rule->has_offsets);
    return rule->has_offsets ? weigh(*rule, segment, first, CPU_GROUP, items, true)
                             : weigh(*rule, segment, first, CPU_GROUP, items, false);
}
