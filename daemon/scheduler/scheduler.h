/* Hands jobs to worker threads tile by tile, in turns: first among clients, then among each one's
 * jobs. It knows nothing of sockets. A job's owner feeds it input and collects its results. */
#pragma once

#include <sys/queue.h>

#include "daemon/scheduler/pace.h"
#include "gpu/piece.h"
#include "gpu/seat.h"
#include "gpu/tiler.h"
#include "protocol/placement.h"

enum {
    LANE_COUNT = GPU_LIMIT + 1
};

static inline int lane_number(const struct device *device) {
    return device->number == PLACE_CPU ? GPU_LIMIT : device->number;
}

/* Part of a job's input. Each begins with the last tiler_overlap bytes of the one before it. */
struct block {
    TAILQ_ENTRY(block) link;
    struct view view;
    bool is_ready;
    int shares;
};
TAILQ_HEAD(block_list, block);

/* The stages that a job's tiles go through in order. */
enum turn {
    TURN_NONE,
    TURN_SELECT,
    TURN_JOIN
};

/* A job's part of one tile. */
struct share {
    TAILQ_ENTRY(share) link;
    struct job *job;
    struct block *block;
    struct cursor start;
    struct piece_order order;
    union carry carry; /* that its selection began with */
    enum turn turns_taken;
    bool is_abandoned;   /* its job no longer lists it; its worker frees it */
    struct piece *piece; /* once it is finished */
};
TAILQ_HEAD(share_list, share);

/* One client's runnable jobs on one device. */
struct flow {
    TAILQ_ENTRY(flow) link;
    TAILQ_HEAD(, job) jobs;
    struct customer *customer;
    bool is_queued;
};

struct customer {
    struct scheduler *scheduler;
    struct flow flows[LANE_COUNT];
    _Atomic uint64_t uncollected_bytes; /* changes under the lock */
};

struct job {
    /* The owner sets these, and the tiler's items, after job_init and before job_start. */
    struct seat seat;
    bool is_strict; /* see struct piece_order */
    bool is_small;  /* it may share a launch with other jobs */
    /* Says that job_collect has news. Any thread calls it, under the scheduler's lock. */
    void (*wake)(struct job *job);

    struct customer *customer;
    struct recipe recipe;
    enum cuts_form form;

    /* The scheduler's lock guards the rest. */
    struct tiler tiler;
    struct block_list blocks;
    struct share_list shares; /* in the order of the input */
    TAILQ_ENTRY(job) link;
    bool is_started, is_queued, has_all_input;
    int running;
    uint64_t advice; /* the latest tile's */
    union carry carry;
    void *tally; /* belongs to the tile whose turn it is to join */
    pthread_cond_t turn_taken;
    struct error error;
};

/* A device's queue and its workers, which start with its first job. */
struct lane {
    struct scheduler *scheduler;
    struct device *device;
    TAILQ_HEAD(, flow) flows;
    pthread_cond_t has_work;
    struct pace pace;
    atomic_bool is_polled; /* by a worker, which is told of work by clearing this */
    struct worker *workers;
    int worker_count;
};

struct scheduler {
    struct pool *pool;
    pthread_mutex_t lock;
    struct lane lanes[LANE_COUNT];
    bool is_stopping;
};

/* Where a thread runs tiles. */
struct bench {
    struct slot *slot;
    struct segment *segments; /* TILE_SEGMENT_LIMIT of them */
};

void scheduler_init(struct scheduler *scheduler, struct pool *pool);
/* Every job must be over. */
void scheduler_done(struct scheduler *scheduler);

struct hangs {
    bool on_gpu, on_cpu;
};

/* Finds the devices that have been at one tile or allocation for too long. Such a GPU leaves the
 * pool, and its running and queued jobs fail as retryable. */
struct hangs scheduler_fail_hung(struct scheduler *scheduler, uint64_t timeout_ms);

/* Counts the jobs that wait for a worker. */
void scheduler_count_queued(struct scheduler *scheduler, uint64_t counts[LANE_COUNT][METHOD_COUNT]);

void customer_init(struct customer *customer, struct scheduler *scheduler);

void job_init(struct job *job, struct customer *customer, const struct recipe *recipe,
              enum cuts_form form);

/* With a bench, the caller's thread runs the first tile there and then, and `wake` is not called
 * for it. That is for tiny jobs on the CPU. */
void job_start(struct job *job, const struct bench *bench);

void job_add_block(struct job *job, struct block *block);
/* Makes a block ready, up to byte `end` of the job. It may grow again while it is the last. */
void job_fill_block(struct job *job, struct block *block, uint64_t end);
/* Also closes open items, whose size the owner has filled in by now. */
void job_end_input(struct job *job);

/* Stops the job, unless it has failed already. Does not call `wake`. */
void job_fail(struct job *job, const struct error *error);

/* Whether a tile of the job is running, or could be. */
bool job_awaits_worker(struct job *job);

struct harvest {
    struct share_list shares; /* finished ones, in order; free each and its piece */
    struct block_list blocks; /* that the job no longer needs */
    bool has_more;            /* finished shares were left behind */
    bool has_ended;           /* it has failed, or these are its last shares */
    bool is_idle;             /* no worker touches it */
    struct error error;
};

/* Takes shares until they hold at least `bytes` of results. A client whose results stay uncollected
 * gets no more tiles. */
void job_collect(struct job *job, uint64_t bytes, struct harvest *harvest);

/* Once the job has ended and is idle, hands back its remaining blocks. */
void job_done(struct job *job, struct block_list *blocks);
