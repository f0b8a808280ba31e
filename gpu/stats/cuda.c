#include "gpu/cuda/transfer.h"
#include "gpu/stats/kernels.h"
#include "gpu/stats/stats.h"

bool stats_describe_on_cuda(struct slot *slot, struct tile *tile, struct error *error) {
    struct stats_launch launch = {
        .segments = segment_table_of(slot, tile),
        .dtype = tile->recipe->dtype,
        .span_count = span_block_count(tile, SUMMARY_LIMIT),
    };
    if (!stats_admit(slot, tile, launch.span_count * sizeof(struct summary), &launch.count))
        return true;
    uint64_t list_size = launch.count * sizeof(uint32_t);
    struct mirror cuts = cuda_take_mirror(slot, list_size);
    struct mirror results = cuda_take_mirror(slot, stats_results_size(launch.count));
    launch.cuts = cuts.device;
    launch.results = results.device;
    launch.parts =
        arena_take(&slot->device, (launch.count + launch.span_count) * sizeof(struct summary));
    stats_list_cuts(tile, cuts.host);
    stats_publish(tile, results.host, launch.count);
    /* This stays ahead of the marking of later tiles, so that results leave at an even pace. */
    return cuda_send(slot, cuts, list_size, error) &&
           cuda_check(stats_launch_kernels(&launch, slot->stream), "describing chunks", error) &&
           cuda_fetch(slot, results, stats_results_size(launch.count), error);
}
