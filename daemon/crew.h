/* Threads for calls that may block, for long or for ever: reading files, pinning memory, starting
 * CUDA. Each user has a crew, so one user's dead mount holds up nobody else. libuv's own pool is
 * shared by all, which is why it is not used. */
#pragma once

#include "daemon/mailbox.h"

struct errand {
    STAILQ_ENTRY(errand) link;
    void (*run)(struct errand *errand);
    /* If there is a mailbox, `receipt` goes there afterwards. If not, `run` may free the errand. */
    struct mailbox *mailbox;
    struct letter receipt;
};

struct crew {
    pthread_mutex_t lock;
    pthread_cond_t has_errand, has_shrunk;
    STAILQ_HEAD(, errand) errands;
    int queued, threads, idle, thread_limit;
    bool is_stopping;
};

/* With one thread, errands run in the order that they were sent. */
void crew_init(struct crew *crew, int thread_limit);
/* Waits for the errands to finish. */
void crew_done(struct crew *crew);

void crew_send(struct crew *crew, struct errand *errand);
