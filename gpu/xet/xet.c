#include "gpu/xet/xet.h"

#include <string.h>

#include "gpu/cdc/stages.h"
#include "gpu/xet/constants.h"
#include "gpu/xet/tree.h"

enum {
    LEAST_CHUNK = 8192,
    TYPICAL_CHUNK = 65536,
    LARGEST_CHUNK = 131072,
};
#define MASK 0xffff000000000000

void xet_format(const struct recipe *recipe, struct cdc_format *format) {
    (void)recipe;
    *format = (struct cdc_format){
        .rule =
            {
                .masks = {MASK, MASK},
                .least = LEAST_CHUNK,
                .untested_from = LARGEST_CHUNK,
                .most = LARGEST_CHUNK,
                .typical = TYPICAL_CHUNK,
            },
        .digest = {DIGEST_BLAKE3, xet_data_key},
        .tree_bytes = sizeof(struct xet_node) + sizeof(struct digest),
    };
    memcpy(format->rule.gear, xet_gear, sizeof xet_gear);
}

struct traits xet_traits(const struct recipe *recipe) {
    (void)recipe;
    return (struct traits){
        .behind = LARGEST_CHUNK,
        .ahead = 1,
        .is_chained = true,
        .tally_size = sizeof(struct xet_tree),
        .cpu_nanoseconds = 0.5,
    };
}

/* What is left for joining: the nodes of the first and the last segment, unless they are whole. */
struct loose_ends {
    size_t count;
    struct {
        uint32_t segment;
        const struct xet_node *nodes;
        size_t count;
    } each[2];
};

/* Hashes all of the trees that does not depend on other tiles. */
static bool grow_trees(struct slot *slot, struct tile *tile) {
    struct cdc_state *state = tile->state;
    struct chunk_list chunks = {tile->cuts.list, (uint32_t)tile->cuts.count, state->overhang};
    const struct digest *digests = tile->columns[0];
    struct digest *file_hashes = tile->columns[1] =
        arena_take(&slot->host, tile->segment_count * sizeof *file_hashes);
    struct xet_node *nodes = arena_take(&slot->host, chunks.count * sizeof *nodes);
    struct loose_ends *ends = state->tree = arena_take(&slot->host, sizeof *ends);
    struct xet_tree tree;
    tree.height = ends->count = 0;
    for (uint32_t i = 0, chunk = 0; i < tile->segment_count; i++) {
        const struct segment *segment = &tile->segments[i];
        uint64_t limit = segment->position + segment_length(segment);
        size_t count = 0;
        for (; chunk < chunks.count && chunks.cuts[chunk] < limit; chunk++)
            nodes[count++] =
                (struct xet_node){digests[chunk], chunk_at(chunks, chunk, segment).length, 0};
        count = xet_condense(nodes, count);
        if (segment->begin == 0 && segment->is_last) {
            xet_tree_add(&tree, nodes, count);
        } else {
            ends->each[ends->count].segment = i;
            ends->each[ends->count].nodes = nodes;
            ends->each[ends->count++].count = count;
            nodes += count;
        }
        file_hashes[i] = xet_tree_finish(&tree);
    }
    return true;
}

static bool join(struct slot *slot, struct tile *tile, void *tally, struct error *error) {
    (void)slot, (void)error;
    const struct loose_ends *ends = ((const struct cdc_state *)tile->state)->tree;
    struct digest *file_hashes = tile->columns[1];
    for (size_t i = 0; i < ends->count; i++) {
        xet_tree_add(tally, ends->each[i].nodes, ends->each[i].count);
        if (tile->segments[ends->each[i].segment].is_last)
            file_hashes[ends->each[i].segment] = xet_tree_finish(tally);
    }
    return true;
}

static bool cpu_describe(struct slot *slot, struct tile *tile, struct error *error) {
    return cdc_cpu_describe(slot, tile, error) && grow_trees(slot, tile);
}

const struct stages xet_on_cpu = {cdc_cpu_footprint, cdc_cpu_mark, cdc_cpu_select, cpu_describe,
                                  join};

#ifdef HAVE_CUDA
static bool cuda_describe(struct slot *slot, struct tile *tile, struct error *error) {
    return cdc_cuda_describe(slot, tile, error) && grow_trees(slot, tile);
}

const struct stages xet_on_cuda = {cdc_cuda_footprint, cdc_cuda_mark, cdc_cuda_select,
                                   cuda_describe, join};
#endif
