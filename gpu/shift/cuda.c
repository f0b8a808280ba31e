#include "gpu/marks/collect.h"
#include "gpu/shift/kernels.h"
#include "gpu/shift/shift.h"
#include "gpu/stats/stats.h"

static struct footprint footprint(const struct recipe *recipe) {
    uint64_t max_window = recipe->params.shift.max_window;
    /* The marks and the claims. Collecting reuses the claims' memory. */
    struct memory_cost device = {claim_bytes(0, max_window), 1 + 8 * sizeof(claim)};
    if (max_window > SHIFT_SHARED_WINDOW) {
        /* Blocks take turns with the scratch. This share leaves most of the slot to it. */
        device.fixed_bytes += SHIFT_SCRATCH_BYTES;
        device.bits_per_element *= 8;
    }
    return stats_add_footprint((struct footprint){device, {0, COLLECT_HOST_BITS}}, recipe);
}

static bool mark(struct slot *slot, struct tile *tile, struct error *error) {
    const struct shift_params *params = &tile->recipe->params.shift;
    struct mirror marks = cuda_take_mirror(slot, tile->positions / 8);
    struct arena rest = slot->device;
    claim *claims = arena_take(&rest, claim_bytes(tile->positions, params->max_window));
    struct shift_launch launch = {
        .segments = segment_table_of(slot, tile),
        .dtype = tile->recipe->dtype,
        .min_window = (int)params->min_window,
        .max_window = (int)params->max_window,
        .threshold = params->threshold,
        .claims = claims + params->max_window,
        .marks = marks.device,
        .scratch = rest.base + rest.used,
        .scratch_bytes = rest.size - rest.used,
    };
    return cuda_check(shift_launch_claims(&launch, tile, slot->gpu, slot->stream), "scoring",
                      error) &&
           cuda_check(shift_launch_marks(&launch, tile, slot->stream), "marking", error) &&
           cuda_wait(slot, error) && collect_marks(slot, tile, marks, &params->lengths, error);
}

const struct stages shift_on_cuda = {footprint, mark, select_in_turn, stats_describe_on_cuda,
                                     stats_join};
