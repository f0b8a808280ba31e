/* Moves a tile's input to the GPU and its results back, on the slot's stream. */
#pragma once

#include "gpu/cuda/check.h"
#include "gpu/driver.h"

bool cuda_upload(struct slot *slot, struct tile *tile, struct error *error);

/* Memory that kernels write and the host may read. For a small tile it is one pinned buffer. */
struct mirror {
    void *device, *host;
};

struct mirror cuda_take_mirror(struct slot *slot, uint64_t size);
/* Copies the first `size` bytes of the host's side to the device's. */
bool cuda_send(struct slot *slot, struct mirror mirror, uint64_t size, struct error *error);
bool cuda_zero(struct slot *slot, struct mirror mirror, uint64_t size, struct error *error);

/* Waits for the work queued so far, after which the host's side holds the first `size` bytes. What
 * the tile queues from then on goes ahead of other tiles' bulk work. */
bool cuda_fetch(struct slot *slot, struct mirror mirror, uint64_t size, struct error *error);

/* A fetch of nothing. */
bool cuda_wait(struct slot *slot, struct error *error);

/* Call after a fetch, before queueing long work that other tiles should not wait for. */
void cuda_resume_bulk(struct slot *slot);
