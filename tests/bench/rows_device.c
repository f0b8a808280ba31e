/* Input that is in device memory already. */
#include <stdio.h>
#include <stdlib.h>

#include "tests/bench/bench.h"
#include "tests/bench/gpu.h"

#define LARGE (4 * GIB)

static void measure(const char *row, const char *what, struct task task, double target) {
    show(row, what, (double)LARGE / task_time(task, 15) / 1e9, "GB/s", AT_LEAST, target);
}

static void measure_windows(struct task task) {
    static const uint32_t windows[] = {2,   3,    8,    15,   17,   47,    64,   256,
                                       500, 1000, 2048, 3000, 4096, 16384, 65536};
    for (size_t i = 0; i < COUNT_OF(windows); i++) {
        char what[64];
        (void)snprintf(what, sizeof what, "window %u", windows[i]);
        task.recipe.params.window.window = windows[i];
        measure("W2", what, task, windows[i] <= 4096 ? 1000 : 0);
    }
}

static void measure_peer(const float *samples) {
    static const uint32_t windows[] = {8, 32, 256, 4096};
    for (size_t i = 0; i < COUNT_OF(windows); i++) {
        char what[64];
        (void)snprintf(what, sizeof what, "peer: the direct kernel, window %u", windows[i]);
        uint64_t size = 256 * MIB;
        double seconds = gpu_time_direct_kernel(samples, size / sizeof(float), windows[i]);
        show("", what, (double)size / seconds / 1e9, "GB/s", 0, 0);
    }
}

static void fill(struct task *task, void *host, enum signal_kind kind, enum dtype dtype) {
    make_signal(kind, dtype, host, LARGE / dtype_size(dtype));
    gpu_copy((void *)task->samples, host, LARGE);
    task->recipe.dtype = dtype;
}

static void measure_variants(struct task task, void *host) {
    struct task limited = task;
    limited.recipe.params.window.lengths = (struct length_limits){1000, 10000};
    measure("W1", "with min 1,000 and max 10,000", limited, 0);
    fill(&task, host, SIGNAL_TAIL, DTYPE_F32);
    measure("W1", "on noise that is cut by chance", task, 1500);
    fill(&task, host, SIGNAL_BURSTS, DTYPE_I32);
    measure("W1", "int32", task, 1500);
    fill(&task, host, SIGNAL_BURSTS, DTYPE_F64);
    measure("W1", "float64", task, 0);
    fill(&task, host, SIGNAL_NOISE, DTYPE_F32);
    task.cuts = GPUCHUNK_CUTS_BITMAP;
    measure("W1", "most samples cut, as a bitmap", task, 0);
}

void rows_in_device_memory(struct service *service) {
    if (!is_wanted("W1") && !is_wanted("W2"))
        return;
    uint8_t handle[64];
    void *device = gpu_allocate(LARGE, handle);
    void *host = malloc(LARGE);
    gpuchunk_input input = {.source = GPUCHUNK_BUFFER, .size = LARGE};
    must(gpuchunk_buffer_from_cuda_ipc(service->client, handle, LARGE, &input.buffer));
    struct task task = task_for(service->client, "auto", input, device);
    fill(&task, host, SIGNAL_BURSTS, DTYPE_F32);
    measure_peer(device);
    if (is_wanted("W2"))
        measure_windows(task);
    if (is_wanted("W1")) {
        measure("W1", "4 GiB of float32 in device memory", task, 1500);
        measure_variants(task, host);
    }
    gpuchunk_buffer_free(input.buffer);
    free(host);
    gpu_free(device);
}
