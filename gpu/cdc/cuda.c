#include "gpu/cdc/kernels.h"
#include "gpu/cdc/stages.h"
#include "gpu/cuda/transfer.h"
#include "gpu/digest/kernels.h"

enum {
    /* Enough typical chunks that two walks nearly always meet within a span. */
    SPAN_CHUNKS = 6,
    MOST_SPAN_CELLS = 16384,
};

struct state {
    struct cdc_state shared;
    struct cdc_launch launch;
    uint64_t kept; /* of the device's arena, once the cuts are listed */
};

static uint32_t span_of(const struct cdc_rule *rule) {
    uint32_t least = (uint32_t)rule->least;
    return least *
           (uint32_t)min_u64(MOST_SPAN_CELLS, SPAN_CHUNKS * (uint32_t)rule->typical / least);
}

static uint64_t walk_bytes(const struct cdc_rule *rule, uint32_t positions, uint32_t segments) {
    return (positions / span_of(rule) + segments) * sizeof(struct cdc_walk);
}

/* Hashing reuses the memory of marking and selecting. */
static uint64_t device_need(const struct cdc_format *format, uint32_t positions,
                            uint32_t segments) {
    uint32_t chunks = cdc_chunk_limit(&format->rule, positions, segments);
    uint64_t selecting = cdc_map_bytes(format, positions, segments) + chunks * sizeof(uint32_t) +
                         walk_bytes(&format->rule, positions, segments) + sizeof(struct cdc_pause);
    uint64_t hashing = digest_bytes(&format->digest, chunks) +
                       digest_scratch_bytes(&format->digest, positions, chunks);
    return chunks * sizeof(uint32_t) + max_u64(selecting, hashing) +
           digest_scratch_bytes(&format->digest, (uint32_t)format->rule.most, 0);
}

static uint64_t host_need(const struct cdc_format *format, uint32_t positions, uint32_t segments) {
    uint32_t chunks = cdc_chunk_limit(&format->rule, positions, segments);
    return sizeof(struct state) + chunks * (sizeof(uint32_t) + format->tree_bytes) +
           digest_bytes(&format->digest, chunks);
}

struct footprint cdc_cuda_footprint(const struct recipe *recipe) {
    return (struct footprint){cdc_cost(recipe, device_need), cdc_cost(recipe, host_need)};
}

static bool wait_for(struct slot *slot, cudaError_t launched, const char *doing,
                     struct error *error) {
    return cuda_check(launched, doing, error) && cuda_wait(slot, error);
}

bool cdc_cuda_mark(struct slot *slot, struct tile *tile, struct error *error) {
    struct state *state = tile->state = arena_take(&slot->host, sizeof *state);
    cdc_format_of(tile->recipe, &state->shared.format);
    const struct cdc_rule *rule = &state->shared.format.rule;
    uint32_t cell_count =
        (uint32_t)round_up(cdc_chunk_limit(rule, tile->positions, tile->segment_count), 4);
    uint64_t cell_bytes = cell_count * sizeof(uint32_t);
    struct cdc_launch *launch = &state->launch;
    *launch = (struct cdc_launch){
        .rule = *rule,
        .segments = segment_table_of(slot, tile),
        .positions = tile->positions,
        .span = span_of(rule),
        .cell_count = cell_count,
        .list = arena_take(&slot->device, cell_bytes),
        .host_list = arena_take(&slot->host, cell_bytes),
    };
    launch->selection = arena_take(&slot->host, sizeof *launch->selection);
    state->kept = slot->device.used;
    launch->cells = arena_take(&slot->device, cell_bytes);
    launch->walks =
        arena_take(&slot->device, walk_bytes(rule, tile->positions, tile->segment_count));
    launch->pause = arena_take(&slot->device, sizeof *launch->pause);
    cdc_take_maps(&state->shared, &slot->device, tile);
    for (int kind = 0; kind < MASK_KINDS; kind++)
        launch->maps[kind] = state->shared.maps[kind];
    /* The wait in between puts the walks, which are small, ahead of other tiles' bulk work. */
    return cuda_check(cudaMemsetAsync(launch->cells, 0, cell_bytes, slot->stream),
                      "clearing memory", error) &&
           wait_for(slot, cdc_launch_scan(launch, slot->stream), "marking", error) &&
           wait_for(slot, cdc_launch_walks(launch, slot->stream), "walking marks", error);
}

bool cdc_cuda_select(struct slot *slot, struct tile *tile, union carry *carry,
                     struct error *error) {
    struct state *state = tile->state;
    const struct cdc_launch *launch = &state->launch;
    int32_t start = open_chunk_start(tile->segments, *carry);
    state->shared.overhang = (uint32_t)-start;
    if (!wait_for(slot, cdc_launch_selection(launch, start, slot->stream), "selecting", error) ||
        (launch->selection->is_paused &&
         !wait_for(slot, cdc_resume_selection(launch, slot->stream), "selecting", error)))
        return false;
    carry->chunk_start = tile->segments[tile->segment_count - 1].begin +
                         (uint64_t)(int64_t)launch->selection->open_start;
    tile->cuts = (struct cuts){.list = launch->host_list, .count = launch->selection->count};
    slot->device.used = state->kept;
    return true;
}

bool cdc_cuda_describe(struct slot *slot, struct tile *tile, struct error *error) {
    const struct state *state = tile->state;
    const struct cdc_format *format = &state->shared.format;
    struct chunk_list chunks = {state->launch.list, (uint32_t)tile->cuts.count,
                                state->shared.overhang};
    if (!digests_are_wanted(format, tile) || chunks.count == 0)
        return true;
    uint32_t bytes = tile->positions + chunks.overhang;
    uint64_t size = digest_bytes(&format->digest, chunks.count);
    struct mirror digests = cuda_take_mirror(slot, size);
    struct digest_launch launch = {
        .spec = format->digest,
        .segments = state->launch.segments,
        .chunks = chunks,
        .leaves = leaf_limit(bytes, chunks.count),
        .scratch =
            arena_take(&slot->device, digest_scratch_bytes(&format->digest, bytes, chunks.count)),
        .digests = digests.device,
    };
    tile->columns[0] = digests.host;
    cuda_resume_bulk(slot);
    return cuda_check(digest_launch_all(&launch, bytes / chunks.count, slot->stream), "hashing",
                      error) &&
           cuda_fetch(slot, digests, size, error);
}
