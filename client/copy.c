#include "client/copy.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>

#include "protocol/util.h"

enum {
    /* More than this wait for memory. */
    THREAD_LIMIT = 12,
    /* Less than this does not repay starting one. */
    THREAD_BYTES = 2 << 20,
    /* Threads take this much at a time, so that one that starts late holds up no other. */
    SLICE_BYTES = 128 << 10,
};

struct chore {
    const struct copy *copies;
    size_t count;
    _Atomic uint64_t taken; /* of the copies' bytes, end to end */
};

static void *work(void *context) {
    struct chore *chore = context;
    uint64_t from = atomic_fetch_add(&chore->taken, SLICE_BYTES);
    uint64_t to = from + SLICE_BYTES;
    uint64_t start = 0;
    for (const struct copy *copy = chore->copies; copy < chore->copies + chore->count;
         start += copy++->size)
        while (from < start + copy->size) {
            uint64_t size = min_u64(to, start + copy->size) - from;
            memcpy(copy->to + (from - start), copy->from + (from - start), size);
            from += size;
            if (from == to) {
                from = atomic_fetch_add(&chore->taken, SLICE_BYTES);
                to = from + SLICE_BYTES;
            }
        }
    return NULL;
}

static size_t count_threads(const struct chore *chore) {
    uint64_t bytes = 0;
    for (size_t i = 0; i < chore->count; i++)
        bytes += chore->copies[i].size;
    uint64_t wanted = min_u64(THREAD_LIMIT, bytes / THREAD_BYTES);
    cpu_set_t cores;
    if (wanted < 2 || sched_getaffinity(0, sizeof cores, &cores) != 0)
        return 1;
    return min_u64(wanted, (uint64_t)CPU_COUNT(&cores));
}

void copy_all(const struct copy *copies, size_t count) {
    struct chore chore = {copies, count, 0};
    size_t wanted = count_threads(&chore) - 1;
    pthread_t helpers[THREAD_LIMIT];
    size_t started = 0;
    if (wanted > 0) {
        sigset_t all;
        sigset_t callers;
        sigfillset(&all);
        /* These come from the copy itself, and the caller may have a handler for them. */
        sigdelset(&all, SIGBUS);
        sigdelset(&all, SIGSEGV);
        pthread_sigmask(SIG_SETMASK, &all, &callers);
        while (started < wanted && pthread_create(&helpers[started], NULL, work, &chore) == 0)
            started++;
        pthread_sigmask(SIG_SETMASK, &callers, NULL);
    }
    work(&chore);
    while (started > 0)
        pthread_join(helpers[--started], NULL);
}
