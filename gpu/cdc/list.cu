/* Turns the cells into a list of cuts. */
#include "gpu/cdc/kernels.h"

#include <cub/block/block_scan.cuh>

namespace {

constexpr int THREADS = 512;

__device__ uint32_t count_cuts(uint4 cells) {
    return (cells.x != 0) + (cells.y != 0) + (cells.z != 0) + (cells.w != 0);
}

/* Each block counts the cuts before its own again, which is quicker than a second launch. */
__global__ void __launch_bounds__(THREADS, 2)
    list_cuts(const uint4 *cells, uint32_t count, uint32_t *list, uint32_t *host_list,
              uint32_t *total_out) {
    using scan = cub::BlockScan<uint64_t, THREADS>;
    __shared__ scan::TempStorage storage;
    uint32_t first = blockIdx.x * THREADS, before = 0;
#pragma unroll 8
    for (uint32_t i = threadIdx.x; i < first; i += THREADS)
        before += count_cuts(cells[i]);
    uint4 own = first + threadIdx.x < count ? cells[first + threadIdx.x] : uint4{};
    uint64_t prefix, total;
    scan(storage).ExclusiveSum((uint64_t)before << 32 | count_cuts(own), prefix, total);
    uint32_t base = total >> 32, at = base + (uint32_t)prefix, limit = base + (uint32_t)total;
    for (uint32_t cell : {own.x, own.y, own.z, own.w})
        if (cell)
            list[at++] = cell - 1;
    __syncthreads();
    for (uint32_t i = base + threadIdx.x; i < limit; i += THREADS)
        host_list[i] = list[i];
    if (blockIdx.x + 1 == gridDim.x && threadIdx.x == 0)
        *total_out = limit;
}

} // namespace

cudaError_t cdc_launch_listing(const cdc_launch *launch, cudaStream_t stream) {
    uint32_t quads = launch->cell_count / 4;
    list_cuts<<<divide_up(quads, THREADS), THREADS, 0, stream>>>(
        (const uint4 *)launch->cells, quads, launch->list, launch->host_list,
        &launch->selection->count);
    return cudaGetLastError();
}
