#include "gpu/driver.h"

#include <sys/mman.h>

/* The pages cost nothing until a tile touches them. */
static bool equip(struct slot *slot, uint64_t size, struct error *error) {
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED)
        return FAIL_NO_MEMORY(error);
    (void)madvise(memory, size, MADV_NOHUGEPAGE);
    slot->host = (struct arena){.base = memory, .size = size};
    slot->patience = (uint64_t)1 << 23;
    return true;
}

static void strip(struct slot *slot) {
    munmap(slot->host.base, slot->host.size);
    slot->host = (struct arena){0};
}

static bool upload(struct slot *slot, struct tile *tile, struct error *error) {
    (void)slot, (void)tile, (void)error;
    return true;
}

const struct driver cpu_driver = {
    .backend = BACKEND_CPU,
    .host_tile_bytes = MIB,
    .core_nanoseconds = 1.7e6,
    .equip = equip,
    .strip = strip,
    .upload = upload,
};
