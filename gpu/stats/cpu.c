#include "gpu/stats/cpu_sums.h"
#include "gpu/stats/stats.h"

bool stats_describe_on_cpu(struct slot *slot, struct tile *tile, struct error *error) {
    static stats_summariser *const summarisers[ISA_COUNT] = {ISA_COPIES(stats_summarise)};
    (void)error;
    uint32_t count = 0;
    if (!stats_admit(slot, tile, 0, &count))
        return true;
    uint32_t *cuts = arena_take(&slot->host, count * sizeof *cuts);
    struct stats_results *results = arena_take(&slot->host, stats_results_size(count));
    stats_list_cuts(tile, cuts);
    results->open = (struct summary){0};

    stats_summariser *summarise = summarisers[isa_best()];
    uint32_t chunk = 0;
    for (const struct segment *in = tile->segments; in < tile->segments + tile->segment_count;
         in++) {
        for (uint64_t first = in->begin, limit = 0; first < in->end; first = limit, chunk++) {
            limit = chunk < count ? in->begin + cuts[chunk] - in->position + 1 : in->end;
            stats_store(results, count, chunk, summarise(tile->recipe->dtype, in, first, limit));
        }
    }
    stats_publish(tile, results, count);
    return true;
}
