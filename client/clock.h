/* Moments and spans, in nanoseconds of the monotonic clock. */
#pragma once

#include <stdint.h>
#include <time.h>

#define MILLISECOND ((uint64_t)1000 * 1000)
#define SECOND (1000 * MILLISECOND)

/* How long a daemon may be silent. */
enum {
    DEFAULT_TIMEOUT_MS = 30 * 1000
};

#define AT_ONCE ((uint64_t)0)
#define NEVER UINT64_MAX

static inline uint64_t clock_now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (uint64_t)time.tv_sec * SECOND + (uint64_t)time.tv_nsec;
}

static inline uint64_t clock_after(uint64_t milliseconds) {
    uint64_t now = clock_now();
    return milliseconds < (NEVER - now) / MILLISECOND ? now + milliseconds * MILLISECOND : NEVER;
}

static inline struct timespec clock_timespec(uint64_t time) {
    return (struct timespec){(time_t)(time / SECOND), (long)(time % SECOND)};
}
