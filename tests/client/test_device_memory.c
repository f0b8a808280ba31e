/* Input that is already on a GPU. */
#include <cuda.h>
#include <cuda_runtime_api.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "gpu/cuda/import.h"
#include "tests/client/harness.h"

enum {
    SAMPLES = 1 << 21,
    BYTES = SAMPLES * sizeof(float)
};

struct resident {
    gpuchunk_options *on_gpu, *on_cpu;
    float *samples;
    void *memory;
    cudaIpcMemHandle_t handle;
    gpuchunk_buffer *buffer;
};

static void copy_to_gpu(void *to, const void *from, size_t size) {
    assert_int_equal(cudaMemcpy(to, from, size, cudaMemcpyDefault), cudaSuccess);
    assert_int_equal(cudaDeviceSynchronize(), cudaSuccess);
}

static struct resident attach(size_t size) {
    struct resident resident = {.on_gpu = window_on("gpu")};
    resident.on_cpu = window_on("cpu");
    resident.samples = make_samples(SAMPLES, 7);
    assert_int_equal(cudaMalloc(&resident.memory, size), cudaSuccess);
    copy_to_gpu(resident.memory, resident.samples, BYTES);
    assert_int_equal(cudaIpcGetMemHandle(&resident.handle, resident.memory), cudaSuccess);
    assert_ok(
        gpuchunk_buffer_from_cuda_ipc(fixture.local, &resident.handle, size, &resident.buffer));
    return resident;
}

static void release(struct resident *resident) {
    gpuchunk_buffer_free(resident->buffer);
    gpuchunk_options_free(resident->on_gpu);
    gpuchunk_options_free(resident->on_cpu);
    free(resident->samples);
    assert_int_equal(cudaFree(resident->memory), cudaSuccess);
}

static gpuchunk_input range_of(gpuchunk_buffer *buffer, uint64_t offset, uint64_t size) {
    return (gpuchunk_input){.dtype = "f32",
                            .source = GPUCHUNK_BUFFER,
                            .buffer = buffer,
                            .offset = offset,
                            .size = size};
}

/* The same input, sent from the host and chunked on the CPU, must give the same cuts. */
static void assert_like_plain_call(const struct resident *resident, gpuchunk_input input) {
    gpuchunk_result *found = run_ok(fixture.local, resident->on_gpu, input);
    input.source = GPUCHUNK_MEMORY;
    input.buffer = NULL;
    input.data = resident->samples;
    gpuchunk_result *expected = run_ok(fixture.local, resident->on_cpu, input);
    assert_same_ends(found, expected);
    assert_memory_equal(found->device, "gpu:", 4);
    gpuchunk_result_free(found);
    gpuchunk_result_free(expected);
}

static void ranges_and_batches_match_the_plain_call(void **state) {
    (void)state;
    struct resident resident = attach(BYTES);
    assert_like_plain_call(&resident, range_of(resident.buffer, 0, BYTES));
    assert_like_plain_call(&resident, range_of(resident.buffer, 12, BYTES - 12));
    assert_like_plain_call(&resident, range_of(resident.buffer, 4, 4000));

    uint64_t sizes[2000];
    uint64_t seed = 1;
    for (size_t i = 0; i < COUNT(sizes); i++)
        sizes[i] = next_random(&seed) % 1000 * sizeof(float);
    gpuchunk_input batch = range_of(resident.buffer, 8, 0);
    batch.items = COUNT(sizes);
    batch.sizes = sizes;
    assert_like_plain_call(&resident, batch);
    release(&resident);
}

static void offsets_pass_two_to_the_32(void **state) {
    (void)state;
    const uint64_t size = ((uint64_t)1 << 32) + (1 << 20);
    const uint64_t spikes[] = {1000, ((uint64_t)1 << 32) - 1, size - 1000};
    struct resident resident = attach(size);
    assert_int_equal(cudaMemset(resident.memory, 0, size), cudaSuccess);
    for (size_t i = 0; i < COUNT(spikes); i++)
        copy_to_gpu((uint8_t *)resident.memory + spikes[i], &(uint8_t){100}, 1);
    gpuchunk_input input = range_of(resident.buffer, 0, size);
    input.dtype = "u8";
    gpuchunk_result *result = run_ok(fixture.local, resident.on_gpu, input);
    const uint64_t ends[] = {spikes[0] + 1, spikes[1] + 1, spikes[2] + 1, size};
    assert_int_equal(result->count, COUNT(ends));
    assert_memory_equal(result->ends, ends, sizeof ends);
    gpuchunk_result_free(result);
    release(&resident);
}

static void *driver_function(const char *name) {
    void *function = NULL;
    assert_true(cuda_look_up(name, &function));
    return function;
}

#define DRIVER_CALL(name, ...)                                                                     \
    assert_int_equal(((__typeof__(name) *)driver_function(#name))(__VA_ARGS__), CUDA_SUCCESS)

static void an_exported_descriptor_matches_the_plain_call(void **state) {
    (void)state;
    struct resident resident = attach(BYTES);
    CUmemAllocationProp properties = {
        .type = CU_MEM_ALLOCATION_TYPE_PINNED,
        .requestedHandleTypes = CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR,
        .location.type = CU_MEM_LOCATION_TYPE_DEVICE,
    };
    CUmemAccessDesc access = {properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    CUmemGenericAllocationHandle allocation = 0;
    CUdeviceptr address = 0;
    int fd = -1;
    DRIVER_CALL(cuMemCreate, &allocation, BYTES, &properties, 0);
    DRIVER_CALL(cuMemAddressReserve, &address, BYTES, 0, 0, 0);
    DRIVER_CALL(cuMemMap, address, BYTES, 0, allocation, 0);
    DRIVER_CALL(cuMemSetAccess, address, BYTES, &access, 1);
    DRIVER_CALL(cuMemExportToShareableHandle, &fd, allocation, properties.requestedHandleTypes, 0);
    copy_to_gpu((void *)address, resident.samples, BYTES); /* NOLINT(performance-no-int-to-ptr) */

    gpuchunk_buffer *buffer = NULL;
    assert_fails(gpuchunk_buffer_from_cuda_fd(fixture.local, fd, 2 * (uint64_t)BYTES, &buffer),
                 "bad_region", "whole allocation");
    assert_ok(gpuchunk_buffer_from_cuda_fd(fixture.local, fd, BYTES, &buffer));
    close(fd);
    assert_like_plain_call(&resident, range_of(buffer, 4, BYTES - 4));
    gpuchunk_buffer_free(buffer);
    release(&resident);
}

static void a_handle_is_attached_again_after_a_restart(void **state) {
    (void)state;
    struct resident resident = attach(BYTES);
    daemon_restart(&fixture.daemon);
    assert_like_plain_call(&resident, range_of(resident.buffer, 0, BYTES));
    release(&resident);
}

static void bad_handles_and_ranges_are_refused(void **state) {
    (void)state;
    struct resident resident = attach(BYTES);
    gpuchunk_client *client = fixture.local;
    gpuchunk_buffer *buffer = NULL;
    assert_fails(gpuchunk_buffer_from_cuda_ipc(client, &(cudaIpcMemHandle_t){0}, BYTES, &buffer),
                 "bad_region", "opening the IPC handle");
    assert_fails(gpuchunk_buffer_from_cuda_ipc(client, &resident.handle, 1 << 30, &buffer),
                 "bad_region", "bytes, not 1073741824");
    int fd = open("/dev/null", O_RDONLY);
    assert_fails(gpuchunk_buffer_from_cuda_fd(client, fd, BYTES, &buffer), "bad_region",
                 "opening the descriptor");
    close(fd);

    gpuchunk_result *result = NULL;
    gpuchunk_input input = range_of(resident.buffer, 4, BYTES);
    assert_fails(gpuchunk_run(client, resident.on_gpu, &input, &result), "bad_region", "leaves");
    input = range_of(resident.buffer, 2, 4000);
    assert_fails(gpuchunk_run(client, resident.on_gpu, &input, &result), "bad_region", "aligned");
    input = range_of(resident.buffer, 0, BYTES);
    assert_fails(gpuchunk_run(client, resident.on_cpu, &input, &result), "bad_parameter",
                 "another device");
    assert_like_plain_call(&resident, input);
    release(&resident);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ranges_and_batches_match_the_plain_call),
        cmocka_unit_test(offsets_pass_two_to_the_32),
        cmocka_unit_test(an_exported_descriptor_matches_the_plain_call),
        cmocka_unit_test(a_handle_is_attached_again_after_a_restart),
        cmocka_unit_test(bad_handles_and_ranges_are_refused),
    };
    return cmocka_run_group_tests(tests, set_up_default_tiles, tear_down);
}
