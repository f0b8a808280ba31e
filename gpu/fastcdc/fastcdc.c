#include "gpu/fastcdc/fastcdc.h"

#include "gpu/cdc/stages.h"
#include "gpu/fastcdc/constants.h"

enum {
    /* After this many bytes, a hash that restarted equals the window's in every bit of a mask. */
    RESTART_ZONE = 47
};
static_assert(RESTART_ZONE <= 8 * ZONE_WORDS, "selection reads the whole zone");

static int32_t even(uint64_t length) {
    return (int32_t)(length - length % 2);
}

static uint64_t nearest_log2(uint64_t value) {
    uint64_t bits = 0;
    while (value * value >= (uint64_t)2 << 2 * bits)
        bits++;
    return bits;
}

void fastcdc_format(const struct recipe *recipe, struct cdc_format *format) {
    const struct fastcdc_params *params = &recipe->params.fastcdc;
    uint64_t bits = nearest_log2(params->avg);
    *format = (struct cdc_format){
        .rule =
            {
                .masks = {fastcdc_masks[bits + params->level], fastcdc_masks[bits - params->level]},
                .least = even(params->min),
                .zone = RESTART_ZONE,
                .loose_from = even(params->avg),
                .untested_from = even(params->max),
                .most = (int32_t)params->max,
                .lead = 1,
                .typical = (int32_t)params->avg,
            },
        .digest = {(enum digest_kind)params->digest, {{HASH_IV}, 0}},
    };
    for (size_t i = 0; i < COUNT_OF(fastcdc_gear); i++)
        format->rule.gear[i] = fastcdc_gear[i] ^ params->seed;
}

struct traits fastcdc_traits(const struct recipe *recipe) {
    static const double nanoseconds[] = {
        [DIGEST_BLAKE3] = 0.5, [DIGEST_SHA256] = 0.8, [DIGEST_NONE] = 0.25};
    const struct fastcdc_params *params = &recipe->params.fastcdc;
    return (struct traits){
        /* A chunk is hashed whole, by the tile that it ends in. */
        .behind = params->digest == DIGEST_NONE ? GEAR_WINDOW : params->max,
        /* The byte that hits, and the other of its pair. */
        .ahead = 2,
        .is_chained = true,
        .cpu_nanoseconds = nanoseconds[params->digest],
        /* A tile waits for the one thread that hashes its longest chunk. */
        .gpu_nanoseconds = params->digest == DIGEST_SHA256 ? 2e-6 * (double)params->avg : 0,
    };
}

const struct stages fastcdc_on_cpu = {.footprint = cdc_cpu_footprint,
                                      .mark = cdc_cpu_mark,
                                      .select = cdc_cpu_select,
                                      .describe = cdc_cpu_describe};

#ifdef HAVE_CUDA
const struct stages fastcdc_on_cuda = {.footprint = cdc_cuda_footprint,
                                       .mark = cdc_cuda_mark,
                                       .select = cdc_cuda_select,
                                       .describe = cdc_cuda_describe};
#endif
