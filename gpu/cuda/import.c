#include "gpu/cuda/import.h"

#include <cuda.h>
#include <inttypes.h>
#include <pthread.h>
#include <string.h>

#include "gpu/cuda/check.h"

/* The runtime has no calls for these. */
#define DRIVER_CALLS(EACH)                                                                         \
    EACH(cuGetErrorString)                                                                         \
    EACH(cuMemGetAddressRange)                                                                     \
    EACH(cuMemImportFromShareableHandle)                                                           \
    EACH(cuMemGetAllocationPropertiesFromHandle)                                                   \
    EACH(cuMemAddressReserve)                                                                      \
    EACH(cuMemAddressFree)                                                                         \
    EACH(cuMemMap)                                                                                 \
    EACH(cuMemUnmap)                                                                               \
    EACH(cuMemSetAccess)                                                                           \
    EACH(cuMemRelease)

#define DECLARE(name) __typeof__(name) *(name);
static struct {
    DRIVER_CALLS(DECLARE)
    bool is_complete;
} driver;

bool cuda_look_up(const char *name, void **function) {
#if CUDART_VERSION >= 12050
    cudaError_t status = cudaGetDriverEntryPointByVersion(name, function, 12000, 0, NULL);
#else
    cudaError_t status = cudaGetDriverEntryPoint(name, function, 0, NULL);
#endif
    return status == cudaSuccess && *function;
}

static void look_up_all(void) {
#define LOOK_UP(name) cuda_look_up(#name, (void **)&driver.name) &&
    driver.is_complete = DRIVER_CALLS(LOOK_UP) true;
}

static bool driver_check(CUresult status, const char *doing, struct error *error) {
    if (status == CUDA_SUCCESS)
        return true;
    const char *text = NULL;
    (void)driver.cuGetErrorString(status, &text);
    return FAIL(error, ERROR_BAD_REGION, "CUDA error %d while %s: %s", (int)status, doing,
                text ? text : "unknown");
}

static bool check_gpu(const struct import *import, int gpu, struct error *error) {
    return gpu == import->gpu || FAIL(error, ERROR_BAD_REGION, "it is on gpu:%d", gpu);
}

static bool check_opened_handle(const struct import *import, struct error *error) {
    struct cudaPointerAttributes attributes;
    CUdeviceptr address = (CUdeviceptr)import->address;
    CUdeviceptr base = 0;
    size_t size = 0;
    if (!cuda_check(cudaPointerGetAttributes(&attributes, import->address),
                    "locating the IPC handle", error) ||
        !check_gpu(import, attributes.device, error) ||
        !driver_check(driver.cuMemGetAddressRange(&base, &size, address),
                      "measuring the IPC handle", error))
        return false;
    uint64_t actual = base + size - address;
    return import->size <= actual ||
           FAIL(error, ERROR_BAD_REGION, "it has %" PRIu64 " bytes, not %" PRIu64, actual,
                import->size);
}

static bool import_handle(struct import *import, struct error *error) {
    cudaIpcMemHandle_t handle;
    static_assert(sizeof handle == sizeof import->handle, "the wire carries a whole handle");
    memcpy(&handle, import->handle, sizeof handle);
    if (!cuda_check(cudaIpcOpenMemHandle(&import->address, handle, cudaIpcMemLazyEnablePeerAccess),
                    "opening the IPC handle", error))
        return false;
    if (check_opened_handle(import, error))
        return true;
    cuda_unimport(import);
    return false;
}

static bool map_allocation(struct import *import, CUmemGenericAllocationHandle allocation,
                           struct error *error) {
    CUmemAllocationProp properties;
    CUdeviceptr address = 0;
    if (!driver_check(driver.cuMemGetAllocationPropertiesFromHandle(&properties, allocation),
                      "locating the descriptor's memory", error))
        return false;
    if (properties.location.type != CU_MEM_LOCATION_TYPE_DEVICE)
        return FAIL(error, ERROR_BAD_REGION, "it is not on a GPU");
    const char *mapping = "mapping it (is 'size' that of the whole allocation?)";
    if (!check_gpu(import, properties.location.id, error) ||
        !driver_check(driver.cuMemAddressReserve(&address, import->size, 0, 0, 0), mapping, error))
        return false;
    import->address = (void *)address; /* NOLINT(performance-no-int-to-ptr) */
    CUmemAccessDesc access = {properties.location, CU_MEM_ACCESS_FLAGS_PROT_READ};
    if (driver_check(driver.cuMemMap(address, import->size, 0, allocation, 0), mapping, error) &&
        driver_check(driver.cuMemSetAccess(address, import->size, &access, 1), mapping, error))
        return true;
    cuda_unimport(import);
    return false;
}

static bool import_descriptor(struct import *import, struct error *error) {
    CUmemGenericAllocationHandle allocation = 0;
    void *descriptor = (void *)(intptr_t)import->fd; /* NOLINT(performance-no-int-to-ptr) */
    if (!driver_check(driver.cuMemImportFromShareableHandle(
                          &allocation, descriptor, CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR),
                      "opening the descriptor", error))
        return false;
    bool ok = map_allocation(import, allocation, error);
    (void)driver.cuMemRelease(allocation); /* the mapping keeps the memory */
    return ok;
}

bool cuda_import(struct import *import, struct error *error) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!cuda_check(cudaSetDevice(import->gpu), "making a context", error))
        return false;
    pthread_once(&once, look_up_all);
    if (!driver.is_complete)
        return FAIL(error, ERROR_BAD_REGION, "the NVIDIA driver is too old to share memory");
    return import->kind == MEMORY_CUDA_IPC ? import_handle(import, error)
                                           : import_descriptor(import, error);
}

void cuda_unimport(const struct import *import) {
    (void)cudaSetDevice(import->gpu);
    if (import->kind == MEMORY_CUDA_IPC) {
        (void)cudaIpcCloseMemHandle(import->address);
    } else {
        (void)driver.cuMemUnmap((CUdeviceptr)import->address, import->size);
        (void)driver.cuMemAddressFree((CUdeviceptr)import->address, import->size);
    }
    (void)cudaGetLastError();
}
