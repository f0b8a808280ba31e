#include "tests/bench/gpu.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cub/device/device_scan.cuh>

#include "protocol/bitmap.h"

namespace {

constexpr int THREADS = 256;

void must(cudaError_t status) {
    if (status == cudaSuccess)
        return;
    fprintf(stderr, "CUDA: %s\n", cudaGetErrorString(status));
    exit(EXIT_FAILURE);
}

template <class Queue> double median_seconds(Queue queue) {
    cudaEvent_t start, stop;
    must(cudaEventCreate(&start));
    must(cudaEventCreate(&stop));
    float times[5];
    for (float &time : times) {
        must(cudaEventRecord(start));
        queue();
        must(cudaGetLastError());
        must(cudaEventRecord(stop));
        must(cudaEventSynchronize(stop));
        must(cudaEventElapsedTime(&time, start, stop));
    }
    must(cudaEventDestroy(start));
    must(cudaEventDestroy(stop));
    std::sort(times, times + COUNT_OF(times));
    return times[COUNT_OF(times) / 2] * 1e-3;
}

__global__ void read_everything(const uint4 *data, uint64_t count, uint32_t *never) {
    uint32_t folded = 0;
    for (uint64_t i = blockIdx.x * THREADS + threadIdx.x; i < count; i += gridDim.x * THREADS) {
        uint4 words = data[i];
        folded |= words.x | words.y | words.z | words.w;
    }
    if (folded == 1)
        *never = folded;
}

/* The check may stop once the jump has failed. The peer does what a first kernel would. */
template <class real, bool STOPS_EARLY, class element>
__global__ void direct(const element *x, uint64_t length, uint32_t window, real threshold,
                       uint32_t *flags) {
    uint64_t i = (uint64_t)blockIdx.x * THREADS + threadIdx.x;
    bool is_flagged = i >= 1 && i + window < length;
    if (is_flagged) {
        real jump = fabs((real)x[i] - (real)x[i - 1]);
        real smallest = x[i], largest = x[i], sum = 0, squares = 0;
        for (uint32_t k = 0; k < window && (!STOPS_EARLY || is_flagged); k++) {
            smallest = fmin(smallest, (real)x[i + k]);
            largest = fmax(largest, (real)x[i + k]);
            sum += x[i + k];
            is_flagged = jump > threshold * (largest - smallest);
        }
        real mean = sum / window;
        for (uint32_t k = 0; k < window && (!STOPS_EARLY || is_flagged); k++)
            squares += (x[i + k] - mean) * (x[i + k] - mean);
        is_flagged = is_flagged && squares / window > threshold * mean;
    }
    uint32_t word = __ballot_sync(~0U, is_flagged);
    if (threadIdx.x % 32 == 0)
        flags[i / 32] = word;
}

struct add {
    __device__ uint64_t operator()(uint64_t a, uint64_t b) const {
        return a + b;
    }
};

uint32_t *allocate_flags(uint64_t length) {
    return (uint32_t *)gpu_allocate(round_up(length, THREADS) / 8, nullptr);
}

} // namespace

const char *gpu_name(void) {
    static cudaDeviceProp properties;
    static bool is_present = cudaGetDeviceProperties(&properties, 0) == cudaSuccess;
    return is_present ? properties.name : nullptr;
}

void *gpu_allocate(uint64_t size, void *ipc_handle) {
    void *memory;
    must(cudaMalloc(&memory, size));
    if (ipc_handle)
        must(cudaIpcGetMemHandle((cudaIpcMemHandle_t *)ipc_handle, memory));
    return memory;
}

void gpu_copy(void *to, const void *from, uint64_t size) {
    must(cudaMemcpy(to, from, size, cudaMemcpyDefault));
    must(cudaDeviceSynchronize());
}

void gpu_free(void *memory) {
    must(cudaFree(memory));
}

void gpu_measure(double *device_read, double *link) {
    const uint64_t size = 2 * GIB, pinned_size = 256 * MIB;
    void *device = gpu_allocate(size, nullptr), *pinned;
    must(cudaMemset(device, 0x5a, size));
    must(cudaMallocHost(&pinned, pinned_size));
    *device_read = size / median_seconds([&] {
                       read_everything<<<8192, THREADS>>>((uint4 *)device, size / sizeof(uint4),
                                                          (uint32_t *)device);
                   });
    *link = pinned_size / median_seconds([&] {
                must(cudaMemcpyAsync(device, pinned, pinned_size, cudaMemcpyHostToDevice));
            });
    must(cudaFreeHost(pinned));
    gpu_free(device);
}

double gpu_time_direct_kernel(const float *device_samples, uint64_t length, uint32_t window) {
    uint32_t *flags = allocate_flags(length);
    double seconds = median_seconds([&] {
        direct<float, false>
            <<<divide_up(length, THREADS), THREADS>>>(device_samples, length, window, 0.1F, flags);
    });
    gpu_free(flags);
    return seconds;
}

double gpu_time_running_totals(const uint32_t *device_weights, uint64_t length) {
    uint64_t *totals = (uint64_t *)gpu_allocate(length * sizeof *totals, nullptr);
    void *scratch = nullptr;
    size_t scratch_size = 0;
    auto scan = [&] {
        must(cub::DeviceScan::ExclusiveScan(scratch, scratch_size, device_weights, totals, add{},
                                            uint64_t{0}, (int)length));
    };
    scan();
    scratch = gpu_allocate(scratch_size, nullptr);
    double seconds = median_seconds(scan);
    gpu_free(scratch);
    gpu_free(totals);
    return seconds;
}

void gpu_find_flags(const recipe *recipe, const void *samples, uint64_t length, uint64_t *flags) {
    cudaPointerAttributes attributes;
    must(cudaPointerGetAttributes(&attributes, samples));
    void *copy = nullptr;
    if (attributes.type != cudaMemoryTypeDevice) {
        uint64_t size = length * (recipe->dtype == DTYPE_F64 ? 8 : 4);
        gpu_copy(copy = gpu_allocate(size, nullptr), samples, size);
        samples = copy;
    }
    uint32_t *found = allocate_flags(length);
    auto run = [&](auto *x) {
        direct<double, true><<<divide_up(length, THREADS), THREADS>>>(
            x, length, recipe->params.window.window, recipe->params.window.threshold, found);
    };
    if (recipe->dtype == DTYPE_F64)
        run((const double *)samples);
    else if (recipe->dtype == DTYPE_I32)
        run((const int32_t *)samples);
    else
        run((const float *)samples);
    gpu_copy(flags, found, bitmap_words(length) * sizeof *flags);
    gpu_free(found);
    gpu_free(copy);
}
