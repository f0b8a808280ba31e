/* A run over files, and the tasks that it has in flight. They end in the order that they begin. */
#pragma once

#include "client/cli/batch.h"
#include "client/cli/delivery.h"
#include "client/cli/feed.h"

enum {
    DEPTH = 8,
};

/* One job: a batch of small files, or else one file of any kind. */
struct task {
    struct batch batch;
    struct feed feed;
    uint64_t size;
    gpuchunk_job *job;
    struct error error;
    bool has_results;
    uint64_t covered;    /* the elements of the current channel that they cover */
    uint64_t busy_since; /* when the daemon first turned it away, or 0 */
};

struct run {
    const struct arguments *arguments;
    gpuchunk_client *client;
    gpuchunk_buffer *shared; /* holds `batch_memory`, if the daemon is local */
    char *batch_memory;
    struct flags flags;
    struct walk walk;
    struct task tasks[DEPTH];
    uint64_t begun, ended;
    int status;
    bool is_stopped;
    bool goes_singly; /* the daemon has been busy */
    struct {
        uint64_t files, bytes; /* of the tasks that have ended */
        uint64_t total;        /* 0 if it is not known */
    } tally;
    struct delivery delivery;
};

static inline struct task *task_at(struct run *run, uint64_t number) {
    return &run->tasks[number % DEPTH];
}

static inline void run_stop(struct run *run, int status) {
    run->status = status;
    run->is_stopped = true;
}

/* Whether there is room for another beside those in flight. */
bool task_may_begin(struct run *run);
/* Takes the walk's next file or files. If none can be read, no task begins. */
void task_begin(struct run *run);
void task_begin_next_channel(struct run *run, struct task *task);
/* Whether the daemon was too busy for it, and it can start over. */
bool task_may_try_again(const struct run *run, const struct task *task);
void task_try_again(struct run *run, struct task *task);
/* Ends the first. */
void task_end(struct run *run);
