#include "daemon/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/vfs.h>

/* Anything that could take a mapped page away would kill the daemon with SIGBUS. */
static bool check_memfd(int fd, uint64_t size, struct error *error) {
    int seals = fcntl(fd, F_GET_SEALS);
    struct statfs system;
    struct stat status;
    if (seals < 0 || fstatfs(fd, &system) != 0 || fstat(fd, &status) != 0)
        return FAIL(error, ERROR_BAD_REGION, "the descriptor of a shared buffer is not a memfd");
    if (system.f_type == HUGETLBFS_MAGIC)
        return FAIL(error, ERROR_BAD_REGION, "a hugetlb memfd cannot be a shared buffer");
    if (!(seals & F_SEAL_SHRINK))
        return FAIL(error, ERROR_BAD_REGION, "the memfd is not sealed with F_SEAL_SHRINK");
    if (size > (uint64_t)status.st_size)
        return FAIL(error, ERROR_BAD_REGION, "the memfd has %" PRIu64 " bytes, not %" PRIu64,
                    (uint64_t)status.st_size, size);
    return true;
}

static bool map_shared(struct memory *memory, struct error *error) {
    struct import *import = &memory->import;
    if (!check_memfd(import->fd, import->size, error))
        return false;
    import->address = mmap(NULL, import->size, PROT_READ | PROT_WRITE, MAP_SHARED, import->fd, 0);
    memory->is_writable = import->address != MAP_FAILED;
    if (!memory->is_writable && errno != ENOMEM)
        import->address = mmap(NULL, import->size, PROT_READ, MAP_SHARED, import->fd, 0);
    return import->address != MAP_FAILED ||
           FAIL(error, errno == ENOMEM ? ERROR_NO_MEMORY : ERROR_BAD_REGION,
                "cannot map the memfd: %s", strerror(errno));
}

static void unmap(struct memory *memory) {
    const struct driver *driver = memory->pool->options.driver;
    struct import *import = &memory->import;
    if (import->kind != MEMORY_SHARED) {
        driver->unimport(import);
        return;
    }
    if (memory->pinning == PINNING_DONE) {
        driver->unpin(import->gpu, import->address);
        quota_return(&memory->user->quotas, RESOURCE_PINNED_MEMORY, import->size);
    }
    munmap(import->address, import->size);
}

bool memory_map(struct memory *memory, struct error *error) {
    pthread_mutex_init(&memory->pin_lock, NULL);
    bool ok = memory->import.kind == MEMORY_SHARED
                  ? map_shared(memory, error)
                  : pool_import(memory->pool, &memory->import, error);
    user_close_descriptor_now(memory->user, memory->import.fd);
    if (!ok ||
        quota_take(&memory->user->quotas, RESOURCE_ATTACHED_MEMORY, memory->import.size, error))
        return ok;
    unmap(memory);
    return false;
}

void memory_pin(struct memory *memory, int gpu) {
    struct import *import = &memory->import;
    struct quotas *quotas = &memory->user->quotas;
    pthread_mutex_lock(&memory->pin_lock);
    if (memory->pinning == PINNING_UNTRIED) {
        struct error ignored;
        bool is_allowed = quota_take(quotas, RESOURCE_PINNED_MEMORY, import->size, &ignored);
        bool is_pinned =
            is_allowed && memory->pool->options.driver->pin(gpu, import->address, import->size,
                                                            memory->is_writable, &ignored);
        if (is_allowed && !is_pinned)
            quota_return(quotas, RESOURCE_PINNED_MEMORY, import->size);
        import->gpu = gpu;
        memory->pinning = is_pinned ? PINNING_DONE : PINNING_DECLINED;
    }
    pthread_mutex_unlock(&memory->pin_lock);
}

void memory_unmap(struct memory *memory) {
    unmap(memory);
    quota_return(&memory->user->quotas, RESOURCE_ATTACHED_MEMORY, memory->import.size);
}

enum residence memory_residence(const struct memory *memory) {
    if (memory->import.kind != MEMORY_SHARED)
        return IN_DEVICE_MEMORY;
    return memory->pinning == PINNING_DONE ? IN_PINNED_MEMORY : IN_PAGEABLE_MEMORY;
}
