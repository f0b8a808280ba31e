/* A client's memory, mapped into the daemon: a sealed memfd, or an allocation on a GPU. */
#pragma once

#include "daemon/user.h"
#include "gpu/pool.h"

enum pinning {
    PINNING_UNTRIED,
    PINNING_DONE,
    PINNING_DECLINED
};

struct memory {
    struct pool *pool;
    struct user *user;
    struct import import; /* its kind, size and address, whether or not it is on a GPU */
    bool is_writable;
    pthread_mutex_t pin_lock;
    _Atomic enum pinning pinning;
};

/* These three may block. Mapping takes `import` from kind to size, and closes the descriptor. */
bool memory_map(struct memory *memory, struct error *error);
void memory_unmap(struct memory *memory);
/* Lets GPUs copy from shared memory directly. If that cannot be, they still work, by staging. */
void memory_pin(struct memory *memory, int gpu);

enum residence memory_residence(const struct memory *memory);
