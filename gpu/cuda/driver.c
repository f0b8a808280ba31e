#include "gpu/driver.h"

#include <stdio.h>

#include "gpu/cuda/check.h"
#include "gpu/cuda/import.h"
#include "gpu/cuda/probe.h"
#include "gpu/cuda/transfer.h"

static bool choose(int gpu, struct error *error) {
    return cuda_check(cudaSetDevice(gpu), "making a context", error);
}

static void describe(const struct cudaDeviceProp *properties, struct gpu_facts *facts) {
    *facts = (struct gpu_facts){
        .major = properties->major,
        .minor = properties->minor,
        .total_memory = properties->totalGlobalMem,
    };
    (void)snprintf(facts->name, sizeof facts->name, "%.95s", properties->name);
    int length = snprintf(facts->uuid, sizeof facts->uuid, "GPU");
    for (int i = 0; i < 16; i++) {
        bool opens_group = i == 0 || (i >= 4 && i <= 10 && i % 2 == 0);
        length += snprintf(facts->uuid + length, sizeof facts->uuid - (size_t)length, "%s%02x",
                           opens_group ? "-" : "", (unsigned char)properties->uuid.bytes[i]);
    }
}

static bool list(struct gpu_facts gpus[GPU_LIMIT], int *count, struct error *error) {
    int version = 0;
    if (cudaDriverGetVersion(&version) == cudaSuccess && version == 0)
        return FAIL(error, ERROR_NO_DEVICE, "no NVIDIA driver is installed");
    if (!cuda_check(cudaGetDeviceCount(count), "looking for GPUs", error))
        return false;
    *count = *count < GPU_LIMIT ? *count : GPU_LIMIT;
    for (int i = 0; i < *count; i++) {
        struct cudaDeviceProp properties;
        if (!cuda_check(cudaGetDeviceProperties(&properties, i), "describing a GPU", error))
            return false;
        describe(&properties, &gpus[i]);
    }
    return true;
}

static bool open_gpu(int gpu, struct error *error) {
    return choose(gpu, error) &&
           cuda_check(cuda_find_code(), "looking for this build's code for the GPU", error);
}

static bool free_memory(int gpu, uint64_t *bytes, struct error *error) {
    size_t available = 0;
    size_t total = 0;
    bool ok = choose(gpu, error) &&
              cuda_check(cudaMemGetInfo(&available, &total), "asking for free memory", error);
    *bytes = available;
    return ok;
}

static void strip(struct slot *slot) {
    (void)cudaSetDevice(slot->gpu);
    (void)cudaFree(slot->device.base);
    (void)cudaFreeHost(slot->host.base);
    if (slot->bulk_stream)
        (void)cudaStreamDestroy(slot->bulk_stream);
    if (slot->urgent_stream)
        (void)cudaStreamDestroy(slot->urgent_stream);
    (void)cudaGetLastError();
    *slot = (struct slot){.driver = slot->driver, .gpu = slot->gpu};
}

static bool new_stream(void **stream, int priority, struct error *error) {
    cudaStream_t made = NULL;
    bool ok = cuda_check(cudaStreamCreateWithPriority(&made, cudaStreamNonBlocking, priority),
                         "making a stream", error);
    *stream = made;
    return ok;
}

static bool equip(struct slot *slot, uint64_t size, struct error *error) {
    void *device = NULL;
    void *host = NULL;
    bool ok = choose(slot->gpu, error) &&
              cuda_check(cudaMalloc(&device, size), "allocating device memory", error) &&
              cuda_check(cudaMallocHost(&host, size), "allocating pinned memory", error) &&
              new_stream(&slot->bulk_stream, 0, error) &&
              new_stream(&slot->urgent_stream, -1, error);
    slot->device = (struct arena){.base = device, .size = size};
    slot->host = (struct arena){.base = host, .size = size};
    slot->patience = (uint64_t)1 << 31;
    if (!ok)
        strip(slot);
    return ok;
}

static void settle(struct slot *slot) {
    (void)cudaStreamSynchronize(slot->bulk_stream);
    (void)cudaStreamSynchronize(slot->urgent_stream);
    (void)cudaGetLastError();
}

static bool pin(int gpu, void *memory, uint64_t size, bool is_writable, struct error *error) {
    unsigned flags = cudaHostRegisterPortable | (is_writable ? 0 : cudaHostRegisterReadOnly);
    return choose(gpu, error) &&
           cuda_check(cudaHostRegister(memory, size, flags), "pinning memory", error);
}

static void unpin(int gpu, void *memory) {
    (void)cudaSetDevice(gpu);
    (void)cudaHostUnregister(memory);
    (void)cudaGetLastError();
}

const struct driver cuda_driver = {
    .backend = BACKEND_CUDA,
    /* They take about 300 and 150 us. */
    .host_tile_bytes = 16 * MIB,
    .device_tile_bytes = 256 * MIB,
    .equip = equip,
    .strip = strip,
    .upload = cuda_upload,
    .settle = settle,
    .is_lost = cuda_is_lost,
    .list = list,
    .open = open_gpu,
    .free_memory = free_memory,
    .pin = pin,
    .unpin = unpin,
    .import = cuda_import,
    .unimport = cuda_unimport,
};
