#include "gpu/budget/cpu_sums.h"

#include "protocol/load.h"

/* Weighs no single item by the rule, which would not vectorise, but only the worst that the group
 * could hold. Inlined with a constant count, which gives the loops their fixed shape. */
static inline __attribute__((always_inline)) struct cpu_group
sum_group(struct budget_rule rule, const struct segment *segment, uint64_t first, uint64_t count) {
    uint64_t weights[CPU_GROUP];
    uint64_t starts[CPU_GROUP];
    load_integers(rule.dtype, segment->data, first + rule.has_offsets, count, weights);
    uint64_t value_bits = 0;
    if (rule.has_offsets) {
        load_integers(rule.dtype, segment->data, first, count, starts);
        for (uint64_t i = 0; i < count; i++) {
            value_bits |= starts[i] | weights[i];
            weights[i] -= starts[i];
        }
    }
    struct cpu_group group = {0};
    struct budget_item worst = {.flag = 1};
    for (uint64_t i = 0; i < count; i++) {
        group.weight += weights[i];
        worst.end = max_u64(worst.end, weights[i]);
    }
    if (segment->flags) {
        uint8_t active = 0;
        for (uint64_t i = first; i < first + count; i++) {
            worst.flag |= segment->flags[i];
            active += segment->flags[i];
        }
        group.active = active;
        for (uint64_t i = 0; rule.packs_active && i < count; i++)
            group.weight -= weights[i] & ((uint64_t)segment->flags[first + i] - 1);
    }
    /* Without the top bit no offset is negative, and one that falls gives a huge weight. */
    if (value_bits >> 63 || budget_weigh(rule, worst) >= BUDGET_TOTAL_LIMIT / CPU_GROUP)
        group.weight = BUDGET_FAULTY;
    return group;
}

void ISA_NAME(budget_sum_groups)(const struct budget_rule *rule, const struct segment *segment,
                                 struct cpu_group *groups) {
    uint64_t length = segment_length(segment);
    uint64_t first = 0;
    for (; first + CPU_GROUP <= length; first += CPU_GROUP)
        *groups++ = sum_group(*rule, segment, first, CPU_GROUP);
    if (first < length)
        *groups = sum_group(*rule, segment, first, length - first);
}
