/* The scene of the scheduler's tests: one scripted GPU and a few clients. */
#pragma once

#include "tests/unit/owner.h"

enum {
    CLIENT_COUNT = 4
};

#define WITH_CLIENTS(test) cmocka_unit_test_setup_teardown(test, clients_start, clients_stop)

extern struct customer clients[CLIENT_COUNT];

int clients_start(void **state);
int clients_stop(void **state);

/* Holds each of the GPU's workers at the gate, with tiles 0 to GPU_SLOTS - 1 from the last client,
 * so that later jobs queue up. */
void block_workers(void);
/* Lets the oldest held tile go, and returns the one that its worker takes next. */
struct seen_tile next_turn(void);
/* Opens the gate, and finishes the jobs that blocked it. */
void unblock_workers(void);

/* Alternates 0 and 1, so that with these parameters every window ties. */
#define TIES .shape = SHAPE_NOISE, .sample = alternate, .params.window = 8, .params.threshold = 0.5
double alternate(uint64_t index);
