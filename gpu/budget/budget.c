#include "gpu/budget/budget.h"

#include <inttypes.h>

struct traits budget_traits(const struct recipe *recipe) {
    uint64_t spare = recipe->params.budget.offsets;
    return (struct traits){
        .ahead = 1 + spare, .spare = spare, .is_chained = true, .cpu_nanoseconds = 0.5};
}

static bool is_signed(enum dtype dtype) {
    return dtype == DTYPE_I8 || dtype == DTYPE_I16 || dtype == DTYPE_I32 || dtype == DTYPE_I64;
}

struct budget_rule budget_rule_of(const struct recipe *recipe) {
    const struct budget_params *params = &recipe->params.budget;
    return (struct budget_rule){
        .budget = params->budget,
        .largest_value = BUDGET_TOTAL_LIMIT - is_signed(recipe->dtype),
        .heaviest = params->oversize == OVERSIZE_ALONE ? UINT64_MAX : params->budget,
        .dtype = recipe->dtype,
        .has_offsets = params->offsets,
        .packs_active = params->pack_active,
    };
}

struct budget_carry budget_carry_in(const struct tile *tile, const union carry *carry) {
    return tile->segments[0].begin > 0 ? carry->budget : (struct budget_carry){0};
}

#define REFUSE(format, ...)                                                                        \
    FAIL(error, ERROR_BAD_INPUT, "item %" PRIu64 " " format, report->faulty_index, __VA_ARGS__)

static bool check_segment(const struct tile *tile, uint32_t segment, struct error *error) {
    const struct budget_report *report = (const struct budget_report *)tile->faults + segment;
    if (!report->has_fault)
        return true;
    struct budget_rule rule = budget_rule_of(tile->recipe);
    struct budget_item item = report->faulty_item;
    uint64_t highest = max_u64(item.start, item.end);
    if (is_signed(rule.dtype) && highest > rule.largest_value)
        return REFUSE("has a negative %s, %" PRId64, rule.has_offsets ? "offset" : "weight",
                      (int64_t)highest);
    if (item.start > item.end)
        return REFUSE("has offsets that fall, from %" PRIu64 " to %" PRIu64, item.start, item.end);
    if (item.flag > 1)
        return REFUSE("has the active flag %d, which is not 0 or 1", item.flag);
    if (item.end <= rule.largest_value && budget_weigh(rule, item) == BUDGET_FAULTY)
        return REFUSE("weighs %" PRIu64 ", more than the budget of %" PRIu64
                      " (oversize 'alone' would give it a chunk of its own)",
                      item.end - item.start, rule.budget);
    return REFUSE("takes the %s past 2^63", rule.has_offsets ? "offsets" : "sum of the weights");
}

void budget_conclude(struct tile *tile, const struct budget_report *reports, union carry *carry) {
    tile->faults = reports;
    tile->cuts.count = 0;
    for (uint32_t i = 0; i < tile->segment_count; i++) {
        tile->cuts.count += reports[i].count;
        if (reports[i].has_fault)
            tile->check_segment = check_segment;
    }
    const struct budget_report *last = &reports[tile->segment_count - 1];
    carry->budget =
        last->is_closed ? (struct budget_carry){.total = last->carry.total} : last->carry;
}
