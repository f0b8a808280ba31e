#include <math.h>

#include "gpu/budget/budget.h"
#include "gpu/budget/kernels.h"
#include "gpu/cuda/transfer.h"

enum {
    /* A tile with more chunks would hold up other jobs, and make too large a piece. */
    CHUNK_LIMIT = 1 << 19,
    /* A block steps through this many chunks before a table would be ready. */
    FEW_CHUNKS = 32,
    /* And through one more for each so many items that the table would cover. */
    ITEMS_PER_STEP = 1 << 18,
    /* A relay takes this many steps in the time of one, but each segment's needs a multiprocessor
     * to itself. */
    RELAY_GAIN = 8,
    RELAY_SEGMENT_LIMIT = 64,
    /* More would make the turn of a tile from the host longer than its copy. */
    FEW_RELAYED_CHUNKS = 96,
    SEGMENT_BYTES = sizeof(struct budget_report) + sizeof(struct budget_sums) +
                    sizeof(struct budget_leg) + sizeof(uint32_t) + 2 * BUDGET_CHUNK_BYTES,
};

/* Groups and legs take a quarter of a bit for each item. The chunks and the table share the rest.
 */
static struct footprint footprint(const struct recipe *recipe) {
    (void)recipe;
    struct memory_cost cost = {TILE_SEGMENT_LIMIT * SEGMENT_BYTES, 3};
    return (struct footprint){cost, cost};
}

struct selection {
    struct budget_launch launch;
    struct mirror reports, first_chunks;
    uint64_t chunk_room;
};

static uint64_t room_in(const struct arena *arena) {
    return arena->size - arena->used;
}

static void plan_stretches(struct slot *slot, const struct tile *tile, struct selection *selection,
                           uint32_t estimate) {
    struct budget_launch *launch = &selection->launch;
    uint64_t longest = 0;
    for (uint32_t i = 0; i < tile->segment_count; i++)
        longest = max_u64(longest, segment_length(&tile->segments[i]));
    uint64_t steps = estimate * longest / tile->positions;
    uint64_t table_steps = longest / ITEMS_PER_STEP;
    launch->is_relayed = tile->segment_count <= RELAY_SEGMENT_LIMIT && steps > RELAY_GAIN &&
                         steps <= FEW_RELAYED_CHUNKS + RELAY_GAIN * table_steps;
    /* A table balances the hops from stretch to stretch against the steps within one. A relay
     * makes no hops. */
    double stretches = launch->is_relayed ? estimate / 2.0 : sqrt(estimate + 1);
    launch->stretch = (uint32_t)round_up((uint64_t)ceil(tile->positions / stretches), BUDGET_GROUP);
    launch->stretch_count = span_block_count(tile, launch->stretch);
    launch->legs = arena_take(&slot->device, launch->stretch_count * sizeof *launch->legs);
    /* The table is no longer needed when the chunks take its place. */
    launch->table = arena_take(&slot->device, 0);
    uint64_t room = min_u64(room_in(&slot->device), room_in(&slot->host));
    selection->chunk_room = min_u64(CHUNK_LIMIT, room / BUDGET_CHUNK_BYTES);

    if (launch->is_relayed || steps <= FEW_CHUNKS + table_steps)
        return;
    launch->table_rows = (uint32_t)divide_up(tile->positions, launch->stretch);
    uint64_t entries = room_in(&slot->device) / launch->table_rows / sizeof *launch->table;
    launch->entries = (uint32_t)min_u64(launch->stretch, entries - entries % BUDGET_GROUP);
}

static bool admit(struct tile *tile, uint64_t chunks) {
    const struct selection *selection = tile->state;
    if (tile_weigh(tile, chunks, selection->chunk_room))
        tile_refuse(tile, tile->advice);
    return !tile->is_refused;
}

static bool mark(struct slot *slot, struct tile *tile, struct error *error) {
    struct selection *selection = tile->state = arena_take(&slot->host, sizeof *selection);
    struct mirror estimate = cuda_take_mirror(slot, sizeof(uint32_t));
    *selection = (struct selection){
        .reports = cuda_take_mirror(slot, tile->segment_count * sizeof(struct budget_report)),
        .first_chunks = cuda_take_mirror(slot, tile->segment_count * sizeof(uint32_t)),
    };
    struct budget_launch *launch = &selection->launch;
    *launch = (struct budget_launch){
        .segments = segment_table_of(slot, tile),
        .rule = budget_rule_of(tile->recipe),
        .group_count = span_block_count(tile, BUDGET_GROUP),
        .estimate = estimate.device,
        .reports = selection->reports.device,
        .first_chunks = selection->first_chunks.device,
    };
    launch->groups = arena_take(&slot->device, launch->group_count * sizeof *launch->groups);
    /* A wait keeps a long tile's scan from queueing behind other tiles' sums. */
    bool is_long = tile->segments[0].residence == IN_DEVICE_MEMORY && !slot->is_small;
    if (!cuda_zero(slot, estimate, sizeof(uint32_t), error) ||
        !cuda_check(budget_launch_sums(launch, slot->stream), "summing weights", error) ||
        (is_long && !cuda_wait(slot, error)) ||
        !cuda_check(budget_launch_scan(launch, slot->stream), "summing groups", error) ||
        !cuda_fetch(slot, estimate, sizeof(uint32_t), error))
        return false;

    uint32_t chunks = *(const uint32_t *)estimate.host;
    plan_stretches(slot, tile, selection, chunks);
    if (!admit(tile, min_u64(tile->positions, 2 * (uint64_t)chunks)) || launch->entries == 0)
        return true;
    cuda_resume_bulk(slot);
    return cuda_check(budget_launch_table(launch, slot->stream), "tabulating chunks", error) &&
           cuda_wait(slot, error);
}

static bool select_chunks(struct slot *slot, struct tile *tile, union carry *carry,
                          struct error *error) {
    struct selection *selection = tile->state;
    selection->launch.carry = budget_carry_in(tile, carry);
    if (!cuda_check(budget_launch_chain(&selection->launch, slot->stream), "selecting chunks",
                    error) ||
        !cuda_fetch(slot, selection->reports, tile->segment_count * sizeof(struct budget_report),
                    error))
        return false;
    budget_conclude(tile, selection->reports.host, carry);
    /* Input that has changed since it was summed may have more chunks than its sums allow. */
    (void)admit(tile, tile->cuts.count);
    return true;
}

static bool describe(struct slot *slot, struct tile *tile, struct error *error) {
    uint64_t count = tile->cuts.count;
    if (tile->form == CUTS_COUNT && tile->segment_count == 1)
        return true;
    struct selection *selection = tile->state;
    const struct budget_report *reports = selection->reports.host;
    uint32_t *first_chunks = selection->first_chunks.host;
    for (uint32_t i = 0, first = 0; i < tile->segment_count; first += reports[i++].count)
        first_chunks[i] = first;

    uint64_t columns = recipe_columns(tile->recipe).count;
    uint64_t size = count * (columns * sizeof(uint64_t) + sizeof(uint32_t));
    struct mirror results = cuda_take_mirror(slot, size);
    struct budget_launch *launch = &selection->launch;
    launch->weights = results.device;
    launch->actives = columns > 1 ? launch->weights + count : NULL;
    launch->cuts = (uint32_t *)(launch->weights + columns * count);
    uint64_t *host = results.host;
    for (uint64_t i = 0; i < columns; i++)
        tile->columns[i] = host + i * count;
    tile->cuts.list = (const uint32_t *)(host + columns * count);
    if (count == 0)
        return true;
    return cuda_send(slot, selection->first_chunks, tile->segment_count * sizeof(uint32_t),
                     error) &&
           cuda_check(budget_launch_listing(launch, slot->stream), "listing chunks", error) &&
           cuda_fetch(slot, results, size, error);
}

const struct stages budget_on_cuda = {footprint, mark, select_chunks, describe, NULL};
