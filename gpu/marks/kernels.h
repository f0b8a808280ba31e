/* Turns a bitmap on the GPU into a list of positions. */
#pragma once

#include <cuda_runtime_api.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
    MARKS_BLOCK_WORDS = 2048
};

struct marks_listing {
    const uint64_t *words;
    uint32_t word_count;
    uint32_t *block_counts; /* one for each MARKS_BLOCK_WORDS */
    uint32_t *total;
    uint32_t *list; /* written only if the total is at most `list_limit` */
    uint32_t list_limit;
};

cudaError_t marks_launch_listing(struct marks_listing listing, cudaStream_t stream);

#ifdef __cplusplus
}
#endif
