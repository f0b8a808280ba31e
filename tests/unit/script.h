/* A driver whose GPUs do as a test says. Their tiles run on the CPU. Thread-safe. */
#pragma once

#include "gpu/driver.h"

extern const struct driver scripted_driver;

/* GPU number N has the UUID "GPU-abcN". */
struct scripted_gpu {
    int major, minor;
    uint64_t total_memory, free_memory;
    bool miscounts; /* its tiles read zeros, not their input */
};

/* The self-test is one allocation and one tile. */
enum call {
    CALL_LIST, /* counts as GPU 0's */
    CALL_OPEN,
    CALL_FREE_MEMORY,
    CALL_EQUIP,
    CALL_TILE,
    CALL_PIN,
    CALL_IMPORT,
    CALL_UNIMPORT,
    CALL_COUNT,
};

/* Starts afresh. With no GPUs, listing them gives an empty list. */
void script_begin(const struct scripted_gpu *gpus, int count);
/* Fails if any memory is still allocated, pinned or imported. */
void script_end(void);

/* What other programs leave of the GPU's memory. The slots come out of it. */
void script_set_free_memory(int gpu, uint64_t bytes);
uint64_t script_allocated(int gpu);

/* Calls of each kind are numbered from 0, and from 0 again after this. */
void script_restart_count(void);
int script_calls(int gpu, enum call call);
/* That one call fails, with "scripted failure". */
void script_fail(int gpu, enum call call, int number, enum error_code code);

/* As after a sticky error, for the rest of the process. */
void script_lose(void);

/* While the gate is closed, a call waits until it is let through by its number. */
void script_close_gate(int gpu, enum call call);
void script_open_gate(int gpu, enum call call);
void script_let_through(int gpu, enum call call, int number);
/* Waits until that call has been made. */
void script_await(int gpu, enum call call, int number);

struct seen_tile {
    struct segment first, last;
    uint32_t segment_count;
};

/* Waits until the GPU has been given that tile. */
struct seen_tile script_tile(int gpu, int number);
