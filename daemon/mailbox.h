/* Lets any thread have a function called on a loop's thread. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/queue.h>
#include <uv.h>

#define CONTAINER_OF(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))

struct letter {
    TAILQ_ENTRY(letter) link;
    void (*open)(struct letter *letter);
    bool is_posted;
};

struct mailbox {
    uv_async_t bell;
    pthread_mutex_t lock;
    TAILQ_HEAD(, letter) letters;
    bool is_closed;
};

/* Returns libuv's status. */
int mailbox_init(struct mailbox *mailbox, uv_loop_t *loop);
/* Later letters are dropped. */
void mailbox_close(struct mailbox *mailbox);

/* A letter that is still waiting is opened only once. False if the mailbox is closed. */
bool mailbox_post(struct mailbox *mailbox, struct letter *letter);
/* Call before freeing a letter that may be waiting. */
void mailbox_withdraw(struct mailbox *mailbox, struct letter *letter);
