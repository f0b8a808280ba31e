/* Chooses the device for a job. */
#pragma once

#include "gpu/pool.h"

#define SIZE_UNKNOWN UINT64_MAX

struct demand {
    struct workload work;
    int placement; /* for input in device memory, its GPU */
    uint64_t bytes;
};

struct seat {
    struct device *device;
    struct tile_room room;
    uint64_t slot_bytes;
    uint64_t need; /* the least device memory that the job runs in */
    const char *reason;
};

enum seat_mode {
    SEAT_WITHOUT_BLOCKING,
    SEAT_BLOCKING,
    SEAT_PREVIEW, /* may block, but allocates nothing and takes no seat */
};

enum seat_outcome {
    SEAT_FOUND,
    SEAT_REFUSED,
    SEAT_WOULD_BLOCK
};

enum seat_outcome seat_find(struct pool *pool, const struct demand *demand, enum seat_mode mode,
                            struct seat *found, struct error *error);

/* Gives back a seat that was found, when its job has ended. */
void seat_leave(const struct seat *seat);

/* What it takes to hand a job to a GPU or a sleeping thread, and to get it back. */
enum {
    HAND_OVER_NANOSECONDS = 100000
};

/* The job's time on one core, roughly. */
double demand_cpu_nanoseconds(const struct demand *demand);
