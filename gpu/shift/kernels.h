/* The launches of `shift`: one kernel works out the claims, and another picks the winners. */
#pragma once

#include <cuda_runtime_api.h>

#include "gpu/cuda/table.h"
#include "gpu/shift/rule.h"

#ifdef __cplusplus
extern "C" {
#endif

enum {
    /* Every GPU has the shared memory for windows up to this. Longer ones may need scratch. */
    SHIFT_SHARED_WINDOW = 256,
    SHIFT_SCRATCH_BYTES = 225 << 10, /* for one block */
};

struct shift_launch {
    struct segment_table segments;
    enum dtype dtype;
    int min_window, max_window;
    double threshold;
    claim *claims; /* at the tile's position 0 */
    uint32_t *marks;
    uint8_t *scratch;
    uint64_t scratch_bytes;
};

cudaError_t shift_launch_claims(const struct shift_launch *launch, const struct tile *tile, int gpu,
                                cudaStream_t stream);
cudaError_t shift_launch_marks(const struct shift_launch *launch, const struct tile *tile,
                               cudaStream_t stream);

#ifdef __cplusplus
}
#endif
