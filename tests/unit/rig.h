/* A pool of scripted GPUs, and a scheduler on it. */
#pragma once

#include "daemon/scheduler/scheduler.h"
#include "protocol/placement.h"
#include "tests/unit/script.h"
#include "tests/unit/unit.h"

#define GPU_WITH_FREE(major, minor, bytes)                                                         \
    { major, minor, 16 * GIB, bytes, false }
#define GPU(major, minor) GPU_WITH_FREE(major, minor, 16 * GIB)

#define GPUS(...)                                                                                  \
    (const struct scripted_gpu[]){__VA_ARGS__},                                                    \
        (int)COUNT_OF(((const struct scripted_gpu[]){__VA_ARGS__}))

extern struct pool pool;
extern struct scheduler scheduler;

/* Fills in the driver, the log, the threads and, unless given, the devices. Does not probe. */
void rig_start(struct pool_options options, const struct scripted_gpu *gpus, int count);
/* Probes, and counts the script's calls from after that. */
void rig_probe(void);
int rig_stop(void **state);

void assert_logged(const char *words);
void assert_valid(int gpu);
void assert_not_valid(int gpu, const char *why);
