#include "tests/unit/script.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>

#include "tests/unit/unit.h"

enum {
    SCRIPTED_GPU_LIMIT = 4,
    /* Later calls cannot be let through one by one, and their tiles are not recorded. */
    TRACKED_CALLS = 256,
    /* So little that a few thousand ties make a tile too costly. */
    PATIENCE = 1 << 14,
};

struct calls {
    int count, failing;
    enum error_code failure;
    bool is_gated, is_let_through[TRACKED_CALLS];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static int gpu_count;
static struct stage {
    struct scripted_gpu gpu;
    struct calls calls[CALL_COUNT];
    struct seen_tile tiles[TRACKED_CALLS];
    uint64_t allocated;
    int mappings; /* pinned or imported */
} stages[SCRIPTED_GPU_LIMIT];

static struct stage *enter(int gpu) {
    pthread_mutex_lock(&lock);
    return &stages[gpu];
}

static void leave(void) {
    pthread_cond_broadcast(&changed);
    pthread_mutex_unlock(&lock);
}

/* Counts a call, holds it at its gate, and says whether it succeeds. */
static bool play(struct stage *stage, enum call call, struct error *error) {
    struct calls *calls = &stage->calls[call];
    int number = calls->count++;
    pthread_cond_broadcast(&changed);
    while (calls->is_gated && !(number < TRACKED_CALLS && calls->is_let_through[number]))
        pthread_cond_wait(&changed, &lock);
    return !calls->failure || number != calls->failing ||
           FAIL(error, calls->failure, "scripted failure");
}

static bool list(struct gpu_facts gpus[GPU_LIMIT], int *count, struct error *error) {
    bool ok = play(enter(0), CALL_LIST, error);
    *count = gpu_count;
    for (int i = 0; i < gpu_count; i++) {
        const struct scripted_gpu *gpu = &stages[i].gpu;
        gpus[i] = (struct gpu_facts){"Scripted", "", gpu->major, gpu->minor, gpu->total_memory};
        (void)snprintf(gpus[i].uuid, sizeof gpus[i].uuid, "GPU-abc%d", i);
    }
    leave();
    return ok;
}

static bool open_gpu(int gpu, struct error *error) {
    bool ok = play(enter(gpu), CALL_OPEN, error);
    leave();
    return ok;
}

static uint64_t unallocated(const struct stage *stage) {
    return stage->gpu.free_memory - min_u64(stage->gpu.free_memory, stage->allocated);
}

static bool free_memory(int gpu, uint64_t *bytes, struct error *error) {
    struct stage *stage = enter(gpu);
    bool ok = play(stage, CALL_FREE_MEMORY, error);
    *bytes = unallocated(stage);
    leave();
    return ok;
}

static bool equip(struct slot *slot, uint64_t size, struct error *error) {
    struct stage *stage = enter(slot->gpu);
    bool ok = play(stage, CALL_EQUIP, error) &&
              (size <= unallocated(stage) || FAIL_NO_MEMORY(error)) &&
              cpu_driver.equip(slot, size, error);
    stage->allocated += ok ? size : 0;
    leave();
    slot->patience = PATIENCE;
    return ok;
}

static void strip(struct slot *slot) {
    enter(slot->gpu)->allocated -= slot->host.size;
    leave();
    cpu_driver.strip(slot);
}

static bool upload(struct slot *slot, struct tile *tile, struct error *error) {
    static const uint8_t zeros[128 << 10];
    struct stage *stage = enter(slot->gpu);
    int number = stage->calls[CALL_TILE].count;
    if (number < TRACKED_CALLS)
        stage->tiles[number] = (struct seen_tile){
            tile->segments[0], tile->segments[tile->segment_count - 1], tile->segment_count};
    bool ok = play(stage, CALL_TILE, error);
    if (stage->gpu.miscounts)
        tile->segments[0].data = zeros;
    leave();
    return ok;
}

static bool map(int gpu, enum call call, struct error *error) {
    struct stage *stage = enter(gpu);
    bool ok = play(stage, call, error);
    stage->mappings += ok;
    leave();
    return ok;
}

static bool pin(int gpu, void *memory, uint64_t size, bool is_writable, struct error *error) {
    (void)memory, (void)size, (void)is_writable;
    return map(gpu, CALL_PIN, error);
}

static void unpin(int gpu, void *memory) {
    (void)memory;
    enter(gpu)->mappings--;
    leave();
}

/* A memfd stands in for exported device memory. No IPC handle opens. */
static bool import(struct import *memory, struct error *error) {
    if (memory->kind != MEMORY_CUDA_FD)
        return FAIL(error, ERROR_BAD_REGION, "no such handle");
    if (!map(memory->gpu, CALL_IMPORT, error))
        return false;
    memory->address = mmap(NULL, memory->size, PROT_READ, MAP_SHARED, memory->fd, 0);
    assert_ptr_not_equal(memory->address, MAP_FAILED);
    return true;
}

static void unimport(const struct import *memory) {
    (void)play(enter(memory->gpu), CALL_UNIMPORT, &(struct error){0});
    leave();
    munmap(memory->address, memory->size);
    unpin(memory->gpu, memory->address);
}

static atomic_bool is_lost;

static bool tell_if_lost(void) {
    return is_lost;
}

void script_lose(void) {
    is_lost = true;
}

const struct driver scripted_driver = {
    .backend = BACKEND_CPU,
    .host_tile_bytes = 8 * MIB,
    .device_tile_bytes = 16 * MIB,
    .equip = equip,
    .strip = strip,
    .upload = upload,
    .is_lost = tell_if_lost,
    .list = list,
    .open = open_gpu,
    .free_memory = free_memory,
    .pin = pin,
    .unpin = unpin,
    .import = import,
    .unimport = unimport,
};

void script_begin(const struct scripted_gpu *gpus, int count) {
    assert_in_range(count, 0, SCRIPTED_GPU_LIMIT);
    memset(stages, 0, sizeof stages);
    for (gpu_count = 0; gpu_count < count; gpu_count++)
        stages[gpu_count].gpu = gpus[gpu_count];
}

void script_end(void) {
    for (int i = 0; i < gpu_count; i++) {
        assert_int_equal(stages[i].allocated, 0);
        assert_int_equal(stages[i].mappings, 0);
    }
}

void script_set_free_memory(int gpu, uint64_t bytes) {
    enter(gpu)->gpu.free_memory = bytes;
    leave();
}

uint64_t script_allocated(int gpu) {
    uint64_t bytes = enter(gpu)->allocated;
    leave();
    return bytes;
}

void script_restart_count(void) {
    for (int i = 0; i < SCRIPTED_GPU_LIMIT; i++) {
        memset(enter(i)->calls, 0, sizeof stages[i].calls);
        leave();
    }
}

int script_calls(int gpu, enum call call) {
    int count = enter(gpu)->calls[call].count;
    leave();
    return count;
}

void script_fail(int gpu, enum call call, int number, enum error_code code) {
    struct calls *calls = &enter(gpu)->calls[call];
    calls->failing = number;
    calls->failure = code;
    leave();
}

void script_close_gate(int gpu, enum call call) {
    enter(gpu)->calls[call].is_gated = true;
    leave();
}

void script_open_gate(int gpu, enum call call) {
    enter(gpu)->calls[call].is_gated = false;
    leave();
}

void script_let_through(int gpu, enum call call, int number) {
    assert_in_range(number, 0, TRACKED_CALLS - 1);
    enter(gpu)->calls[call].is_let_through[number] = true;
    leave();
}

void script_await(int gpu, enum call call, int number) {
    const struct calls *calls = &enter(gpu)->calls[call];
    while (calls->count <= number)
        pthread_cond_wait(&changed, &lock);
    leave();
}

struct seen_tile script_tile(int gpu, int number) {
    assert_in_range(number, 0, TRACKED_CALLS - 1);
    script_await(gpu, CALL_TILE, number);
    return stages[gpu].tiles[number];
}
