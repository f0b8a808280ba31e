#include "gpu/cuda/transfer.h"

#include <string.h>

enum {
    /* Up to this much input, a copy's latency costs more than kernels reading over the link. */
    SMALL_TILE_BYTES = 128 << 10,
    /* A shorter stretch of pinned memory is gathered with others, which saves calls. */
    DIRECT_COPY_BYTES = 128 << 10,
};

static uint64_t segment_bytes(const struct tile *tile, const struct segment *segment) {
    return (segment->limit - segment->first) * dtype_size(tile->recipe->dtype);
}

static bool copy_in(struct slot *slot, void *device, const void *host, uint64_t size,
                    struct error *error) {
    return size == 0 || slot->is_small ||
           cuda_check(cudaMemcpyAsync(device, host, size, cudaMemcpyHostToDevice, slot->stream),
                      "copying input to the GPU", error);
}

/* Segments that lie end to end in memory. */
struct stretch {
    uint32_t first, limit;
    const uint8_t *data;
    uint64_t size;
};

static struct stretch find_stretch(const struct tile *tile, uint32_t first) {
    const struct segment *segments = tile->segments;
    struct stretch stretch = {first, first + 1, segments[first].data,
                              segment_bytes(tile, &segments[first])};
    for (; stretch.size && stretch.limit < tile->segment_count; stretch.limit++) {
        const struct segment *next = &segments[stretch.limit];
        if (next->data != stretch.data + stretch.size ||
            next->residence != segments[first].residence)
            break;
        stretch.size += segment_bytes(tile, next);
    }
    return stretch;
}

/* The input takes the same offsets in both arenas, from 0. */
static bool upload_input(struct slot *slot, struct tile *tile, struct error *error) {
    uint8_t *staging = slot->host.base;
    uint8_t *target = slot->is_small ? staging : slot->device.base;
    uint64_t used = 0;
    uint64_t sent = 0;
    for (uint32_t i = 0; i < tile->segment_count;) {
        struct stretch stretch = find_stretch(tile, i);
        const struct segment *first = &tile->segments[i];
        /* Kernels read fastest if `begin` is aligned. */
        uint64_t behind = (first->begin - first->first) * dtype_size(tile->recipe->dtype);
        uint64_t at = round_up(used + behind, stretch.size >= 4 * KIB ? 128 : 16) - behind;
        if (first->residence == IN_PINNED_MEMORY && stretch.size > DIRECT_COPY_BYTES) {
            if (!copy_in(slot, target + sent, staging + sent, used - sent, error) ||
                !copy_in(slot, target + at, stretch.data, stretch.size, error))
                return false;
            sent = at + stretch.size;
        } else if (stretch.size) {
            memcpy(staging + at, stretch.data, stretch.size);
        }
        for (used = at; i < stretch.limit; i++) {
            tile->segments[i].data = target + used;
            used += segment_bytes(tile, &tile->segments[i]);
        }
    }
    (void)arena_take(&slot->host, used);
    (void)arena_take(&slot->device, used);
    return copy_in(slot, target + sent, staging + sent, used - sent, error);
}

/* A segment that goes on has one flag more than it has elements, and is the tile's last. */
static bool upload_flags(struct slot *slot, struct tile *tile, struct error *error) {
    struct mirror flags = cuda_take_mirror(slot, tile->positions + 1);
    for (uint32_t i = 0; i < tile->segment_count; i++) {
        struct segment *segment = &tile->segments[i];
        if (!segment->flags)
            continue;
        memcpy((uint8_t *)flags.host + segment->position, segment->flags,
               segment_length(segment) + !segment->is_last);
        segment->flags = (uint8_t *)flags.device + segment->position;
    }
    return cuda_send(slot, flags, tile->positions + 1, error);
}

static bool upload_from_host(struct slot *slot, struct tile *tile, struct error *error) {
    return upload_input(slot, tile, error) &&
           (!recipe_has_flags(tile->recipe) || upload_flags(slot, tile, error));
}

static bool is_small(const struct tile *tile) {
    static_assert(SMALL_TILE_BYTES <= DIRECT_COPY_BYTES, "a small tile is gathered whole");
    uint64_t bytes = 0;
    for (uint32_t i = 0; i < tile->segment_count && bytes <= SMALL_TILE_BYTES; i++)
        bytes += segment_bytes(tile, &tile->segments[i]) + sizeof(struct segment);
    return bytes <= SMALL_TILE_BYTES;
}

void cuda_resume_bulk(struct slot *slot) {
    slot->stream = slot->is_small ? slot->urgent_stream : slot->bulk_stream;
}

bool cuda_upload(struct slot *slot, struct tile *tile, struct error *error) {
    slot->is_small = is_small(tile);
    cuda_resume_bulk(slot);
    if (!cuda_check(cudaSetDevice(slot->gpu), "choosing the GPU", error) ||
        (tile->segments[0].residence != IN_DEVICE_MEMORY && !upload_from_host(slot, tile, error)))
        return false;
    slot->table = NULL;
    if (tile->segment_count == 1)
        return true;
    uint64_t size = tile->segment_count * sizeof(struct segment);
    struct mirror table = cuda_take_mirror(slot, size);
    memcpy(table.host, tile->segments, size);
    slot->table = table.device;
    return cuda_send(slot, table, size, error);
}

struct mirror cuda_take_mirror(struct slot *slot, uint64_t size) {
    void *host = arena_take(&slot->host, size);
    return (struct mirror){slot->is_small ? host : arena_take(&slot->device, size), host};
}

bool cuda_send(struct slot *slot, struct mirror mirror, uint64_t size, struct error *error) {
    return copy_in(slot, mirror.device, mirror.host, size, error);
}

bool cuda_zero(struct slot *slot, struct mirror mirror, uint64_t size, struct error *error) {
    memset(mirror.host, 0, size);
    return slot->is_small || cuda_check(cudaMemsetAsync(mirror.device, 0, size, slot->stream),
                                        "clearing memory", error);
}

bool cuda_fetch(struct slot *slot, struct mirror mirror, uint64_t size, struct error *error) {
    cudaStream_t stream = slot->stream;
    slot->stream = slot->urgent_stream;
    return (mirror.device == mirror.host || size == 0 ||
            cuda_check(
                cudaMemcpyAsync(mirror.host, mirror.device, size, cudaMemcpyDeviceToHost, stream),
                "copying results from the GPU", error)) &&
           cuda_check(cudaStreamSynchronize(stream), "running kernels", error);
}

bool cuda_wait(struct slot *slot, struct error *error) {
    return cuda_fetch(slot, (struct mirror){0}, 0, error);
}
