/* The last tier of `window`: a thread runs the exact rule for each tie. */
#include "gpu/cuda/load.cuh"
#include "gpu/window/kernels.h"
#include "gpu/window/rule.h"

namespace {

constexpr int THREADS = 128;

__global__ void break_ties(const __grid_constant__ window_launch launch, uint32_t count) {
    uint32_t index = blockIdx.x * THREADS + threadIdx.x;
    if (index >= count)
        return;
    uint32_t position = launch.ties[index];
    uint32_t offset;
    segment in = segment_at(launch.segments, position, offset);
    if (!window_fits(&in, in.begin + offset, launch.window))
        return;
    with_samples<double>(launch.dtype, in, in.begin + offset, [&](auto x) {
        if (window_is_volatile(x, launch.window, launch.threshold))
            atomicOr((uint32_t *)launch.marks + position / 32, 1U << position % 32);
    });
}

} // namespace

cudaError_t window_launch_ties(const window_launch *launch, uint32_t count, cudaStream_t stream) {
    break_ties<<<divide_up(count, THREADS), THREADS, 0, stream>>>(*launch, count);
    return cudaGetLastError();
}
