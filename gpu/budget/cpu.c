/* Marking sums groups of items. Selection steps over those that fit, and looks into the rest. */
#include "gpu/budget/budget.h"
#include "gpu/budget/cpu_sums.h"
#include "protocol/load.h"

static struct footprint footprint(const struct recipe *recipe) {
    (void)recipe;
    return (struct footprint){
        .host = {TILE_SEGMENT_LIMIT * sizeof(struct budget_report),
                 8 * BUDGET_CHUNK_BYTES + 8 * sizeof(struct cpu_group) / CPU_GROUP}};
}

static bool mark(struct slot *slot, struct tile *tile, struct error *error) {
    (void)error;
    static budget_summer *const summers[ISA_COUNT] = {ISA_COPIES(budget_sum_groups)};
    struct budget_rule rule = budget_rule_of(tile->recipe);
    struct cpu_group *groups = tile->state =
        arena_take(&slot->host, tile->positions / CPU_GROUP * sizeof *groups);
    for (uint32_t i = 0; i < tile->segment_count; i++)
        summers[isa_best()](&rule, &tile->segments[i],
                            groups + tile->segments[i].position / CPU_GROUP);
    return true;
}

struct selection {
    struct budget_rule rule;
    const struct segment *segment;
    struct budget_report report;
    /* Where the segment's chunks go. */
    uint32_t *cuts;
    uint64_t *weights, *actives;
};

/* Up to a group of items, from number `first` of the segment. */
struct items_at_hand {
    uint64_t values[CPU_GROUP + 1];
    const uint8_t *flags;
};

static void read_items(const struct selection *selection, uint64_t first, uint64_t count,
                       struct items_at_hand *items) {
    const struct segment *segment = selection->segment;
    load_integers(selection->rule.dtype, segment->data, first, count + selection->rule.has_offsets,
                  items->values);
    items->flags = segment->flags ? segment->flags + first : NULL;
}

static struct budget_item item_at(const struct items_at_hand *items, bool has_offsets,
                                  uint64_t index) {
    return (struct budget_item){has_offsets ? items->values[index] : 0,
                                items->values[index + has_offsets],
                                items->flags ? items->flags[index] : 0};
}

static void end_chunk(struct selection *selection, const struct budget_carry *carry, uint64_t end) {
    uint32_t chunk = selection->report.count++;
    selection->cuts[chunk] = selection->segment->position + (uint32_t)end - 1;
    selection->weights[chunk] = carry->weight;
    selection->actives[chunk] = carry->active;
}

/* The tile before has made sure that the segment's first item belongs to the open chunk. */
static void take_items(struct selection *selection, uint64_t first, uint64_t count) {
    struct budget_rule rule = selection->rule;
    struct items_at_hand items;
    read_items(selection, first, count, &items);
    struct budget_carry carry = selection->report.carry;
    for (uint64_t i = 0; i < count; i++) {
        struct budget_item item = item_at(&items, rule.has_offsets, i);
        uint64_t weight = budget_weigh(rule, item);
        carry.total = budget_add(carry.total, weight);
        if (carry.total > BUDGET_TOTAL_LIMIT) {
            selection->report = (struct budget_report){
                .carry.has_failed = true,
                .has_fault = true,
                .faulty_index = selection->segment->begin + first + i,
                .faulty_item = item,
            };
            return;
        }
        if (first + i > 0 && budget_ends_before(rule.budget, carry.weight, weight)) {
            end_chunk(selection, &carry, first + i);
            carry.weight = carry.active = 0;
        }
        carry.weight += weight;
        carry.active += item.flag;
    }
    selection->report.carry = carry;
}

/* Of the first item after the segment. */
static uint64_t next_weight(const struct selection *selection) {
    struct items_at_hand items;
    read_items(selection, segment_length(selection->segment), 1, &items);
    return budget_weigh(selection->rule, item_at(&items, selection->rule.has_offsets, 0));
}

static void select_segment(struct selection *selection, const struct cpu_group *group) {
    const struct segment *segment = selection->segment;
    struct budget_carry *carry = &selection->report.carry;
    uint64_t budget = selection->rule.budget;
    uint64_t length = segment_length(segment);
    for (uint64_t first = 0; first < length && !carry->has_failed; first += CPU_GROUP, group++) {
        if (budget_ends_before(budget, carry->weight, group->weight) ||
            carry->total + group->weight > BUDGET_TOTAL_LIMIT) {
            take_items(selection, first, min_u64(CPU_GROUP, length - first));
            continue;
        }
        carry->weight += group->weight;
        carry->active += group->active;
        carry->total += group->weight;
    }
    if (length == 0 || carry->has_failed)
        return;
    selection->report.is_closed =
        segment->is_last || budget_ends_before(budget, carry->weight, next_weight(selection));
    if (selection->report.is_closed)
        end_chunk(selection, carry, length);
}

static bool select_chunks(struct slot *slot, struct tile *tile, union carry *carry,
                          struct error *error) {
    (void)error;
    struct budget_report *reports = arena_take(&slot->host, tile->segment_count * sizeof *reports);
    struct selection selection = {
        .rule = budget_rule_of(tile->recipe),
        .report.carry = budget_carry_in(tile, carry),
        .cuts = arena_take(&slot->host, tile->positions * sizeof(uint32_t)),
        .weights = arena_take(&slot->host, tile->positions * sizeof(uint64_t)),
        .actives = arena_take(&slot->host, tile->positions * sizeof(uint64_t)),
    };
    tile->cuts.list = selection.cuts;
    tile->columns[0] = selection.weights;
    tile->columns[1] = selection.actives;
    const struct cpu_group *groups = tile->state;
    for (uint32_t i = 0; i < tile->segment_count; i++) {
        selection.segment = &tile->segments[i];
        select_segment(&selection, groups + selection.segment->position / CPU_GROUP);
        reports[i] = selection.report;
        selection.report = (struct budget_report){0};
        selection.cuts += reports[i].count;
        selection.weights += reports[i].count;
        selection.actives += reports[i].count;
    }
    budget_conclude(tile, reports, carry);
    return true;
}

const struct stages budget_on_cpu = {footprint, mark, select_chunks, NULL, NULL};
