/* The gear scan. A thread marks one strip, after hashing the line before it. */
#include "gpu/cdc/kernels.h"

#include "gpu/cuda/bytes.cuh"

namespace {

constexpr int THREADS = 256;
/* With so many copies of the table, no two lanes of half a warp share a bank. */
constexpr int COPIES = 16;

/* Calls `visit(byte's index, hash)` along a line. */
template <class Visit>
__device__ inline uint64_t hash_line(const uint64_t *gear, const uint32_t *line, uint64_t hash,
                                     Visit visit) {
#pragma unroll
    for (int i = 0; i < WORD_BITS; i++) {
        hash = 2 * hash + gear[COPIES * __byte_perm(line[i / 4], 0, 0x4440 + i % 4)];
        visit(i, hash);
    }
    return hash;
}

__device__ inline uint32_t masked(uint64_t hash, uint64_t mask) {
    uint64_t bits = hash & mask;
    return (uint32_t)bits | (uint32_t)(bits >> 32);
}

/* Few lines get here. Reading the bytes again keeps the registers for the scan. */
__device__ __noinline__ uint64_t exact_marks(const uint64_t *gear, readable range,
                                             const uint8_t *at, uint64_t hash, uint64_t mask) {
    uint32_t line[16];
    load_aligned<4>(range, at, line);
    uint64_t marks = 0;
    hash_line(gear, line, hash, [&](int i, uint64_t here) {
        if (!masked(here, mask))
            marks |= (uint64_t)1 << i;
    });
    return marks;
}

template <int KINDS>
__global__ void __launch_bounds__(THREADS, 3) scan(const __grid_constant__ cdc_launch launch) {
    __shared__ uint64_t table[256 * COPIES];
    for (int i = threadIdx.x; i < 256 * COPIES; i += THREADS)
        table[i] = launch.rule.gear[i / COPIES];
    __syncthreads();
    const uint64_t *gear = table + threadIdx.x % COPIES;

    uint32_t strip = blockIdx.x * THREADS + threadIdx.x;
    if (strip >= strip_count(launch.positions, launch.segments.count))
        return;
    uint32_t index;
    segment whole = find_segment(
        launch.segments,
        [=](uint32_t position, uint32_t i) { return strip_count(position, i) <= strip; }, index);
    cdc_segment part = cdc_segment_of(&whole, index);
    readable range = {part.bytes + part.first, part.bytes + part.limit};
    int32_t offset = strip * MARK_STRIP - part.origin;
    int lines = min(MARK_STRIP / WORD_BITS,
                    (part.last_cut + launch.rule.lead - offset + WORD_BITS - 1) / WORD_BITS);

    uint64_t hash = 0;
    uint32_t present[KINDS] = {};
    for (int i = -1; lines > 0 && i < lines; i++) {
        const uint8_t *at = part.bytes + offset + i * WORD_BITS;
        uint32_t line[16];
        load_aligned<4>(range, at, line);
        uint32_t least[MASK_KINDS] = {UINT32_MAX, UINT32_MAX};
        uint64_t before = hash;
        hash = hash_line(gear, line, hash, [&](int, uint64_t here) {
            for (int kind = 0; kind < KINDS; kind++)
                least[kind] = min(least[kind], masked(here, launch.rule.masks[kind]));
        });
#pragma unroll
        for (int kind = 0; kind < KINDS; kind++) {
            if (least[kind] || i < 0)
                continue;
            launch.maps[kind].words[strip * (MARK_STRIP / WORD_BITS) + i] =
                exact_marks(gear, range, at, before, launch.rule.masks[kind]);
            present[kind] |= 1 << i;
        }
    }
    for (int kind = 0; kind < KINDS; kind++)
        ((uint8_t *)launch.maps[kind].summary)[strip] = present[kind];
}

} // namespace

cudaError_t cdc_launch_scan(const cdc_launch *launch, cudaStream_t stream) {
    uint32_t blocks = divide_up(strip_count(launch->positions, launch->segments.count), THREADS);
    auto kernel = mask_count(&launch->rule) == 1 ? scan<1> : scan<MASK_KINDS>;
    kernel<<<blocks, THREADS, 0, stream>>>(*launch);
    return cudaGetLastError();
}
