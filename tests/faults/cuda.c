/* gpuchunkd with real GPUs, whose runtime calls can be made to return an error. No GPU is faulted.
 */
#include <cuda_runtime_api.h>
#include <stdatomic.h>

#include "daemon/program.h"
#include "tests/faults/switchboard.h"

/* Allocations, pinnings and streams. */
static atomic_int held;

static cudaError_t status_for(enum fault fault) {
    return fault == FAULT_MEMORY ? cudaErrorMemoryAllocation : cudaErrorUnknown;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): lists of arguments bring their own */
/* A call that fails does nothing. One that succeeds leaves `gained` more things to give back. */
#define SKIPPED(name, gained, parameters, arguments)                                               \
    WRAP(cudaError_t, name, parameters) {                                                          \
        enum fault fault = FAULT_HERE(#name);                                                      \
        cudaError_t status = fault ? status_for(fault) : REAL(name) arguments;                     \
        held += status == cudaSuccess ? (gained) : 0;                                              \
        return status;                                                                             \
    }

/* A call that waits or gives back does so, and then reports the error. So does a launch. */
#define DONE(name, freed, parameters, arguments)                                                   \
    WRAP(cudaError_t, name, parameters) {                                                          \
        enum fault fault = FAULT_HERE(#name);                                                      \
        cudaError_t status = REAL(name) arguments;                                                 \
        held -= status == cudaSuccess ? (freed) : 0;                                               \
        return fault ? status_for(fault) : status;                                                 \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

/* clang-format off */
SKIPPED(cudaDriverGetVersion, 0, (int *version), (version))
SKIPPED(cudaGetDeviceCount, 0, (int *count), (count))
SKIPPED(cudaGetDeviceProperties, 0, (struct cudaDeviceProp *facts, int gpu), (facts, gpu))
SKIPPED(cudaDeviceGetAttribute, 0, (int *value, enum cudaDeviceAttr name, int gpu),
        (value, name, gpu))
SKIPPED(cudaFuncGetAttributes, 0, (struct cudaFuncAttributes *facts, const void *kernel),
        (facts, kernel))
SKIPPED(cudaFuncSetAttribute, 0, (const void *kernel, enum cudaFuncAttribute name, int value),
        (kernel, name, value))
SKIPPED(cudaMemGetInfo, 0, (size_t *available, size_t *total), (available, total))
SKIPPED(cudaMemcpyAsync, 0,
        (void *to, const void *from, size_t size, enum cudaMemcpyKind kind, cudaStream_t stream),
        (to, from, size, kind, stream))
SKIPPED(cudaMemsetAsync, 0, (void *memory, int value, size_t size, cudaStream_t stream),
        (memory, value, size, stream))
SKIPPED(cudaMalloc, 1, (void **memory, size_t size), (memory, size))
SKIPPED(cudaMallocHost, 1, (void **memory, size_t size), (memory, size))
SKIPPED(cudaHostRegister, 1, (void *memory, size_t size, unsigned flags), (memory, size, flags))
SKIPPED(cudaStreamCreateWithPriority, 1, (cudaStream_t *stream, unsigned flags, int priority),
        (stream, flags, priority))

DONE(cudaSetDevice, 0, (int gpu), (gpu))
DONE(cudaGetLastError, 0, (void), ())
DONE(cudaStreamSynchronize, 0, (cudaStream_t stream), (stream))
DONE(cudaFree, memory != NULL, (void *memory), (memory))
DONE(cudaFreeHost, memory != NULL, (void *memory), (memory))
DONE(cudaHostUnregister, 1, (void *memory), (memory))
DONE(cudaStreamDestroy, 1, (cudaStream_t stream), (stream))
/* clang-format on */

void soil_device(struct slot *slot, int filler, uint64_t size) {
    if (size == 0)
        return;
    bool ok =
        REAL(cudaSetDevice)(slot->gpu) == cudaSuccess &&
        REAL(cudaMemsetAsync)(slot->device.base, filler, size, slot->bulk_stream) == cudaSuccess &&
        REAL(cudaStreamSynchronize)(slot->bulk_stream) == cudaSuccess;
    assert(ok);
}

int main(int argc, char **argv) {
    switchboard_open();
    int status = program_run(argc, argv, &cuda_driver);
    assert(held == 0);
    return status;
}
