#include "daemon/scheduler/worker.h"

#include <stdlib.h>

#include "gpu/pipeline.h"
#include "protocol/placement.h"

/* Bounds a piece whose cuts must be listed one by one, however dense they are. */
enum {
    STRICT_ENDS_LIMIT = 1 << 20
};

struct worker {
    struct lane *lane;
    struct bench bench;
    pthread_t thread;
    const struct assignment *assignment; /* while it runs one */
    uint64_t started_at;
};

/* What came of a tile. */
struct outcome {
    struct piece *pieces[JOBS_PER_TILE];
    struct error error;
};

static struct share *last_share(const struct assignment *assignment) {
    return assignment->shares[assignment->share_count - 1];
}

/* Only the first share can continue an input, and only the last can leave one unfinished. Returns
 * with the lock held; false if the tile is no longer wanted. */
static bool wait_for_turn(struct scheduler *scheduler, const struct assignment *assignment,
                          enum turn turn) {
    struct share *first = assignment->shares[0];
    pthread_mutex_lock(&scheduler->lock);
    while (!first->is_abandoned && TAILQ_PREV(first, share_list, link) &&
           TAILQ_PREV(first, share_list, link)->turns_taken < turn)
        pthread_cond_wait(&first->job->turn_taken, &scheduler->lock);
    return !first->is_abandoned || assignment->share_count > 1;
}

/* Call with the lock held; lets go of it. */
static void pass_turn(struct scheduler *scheduler, const struct assignment *assignment,
                      enum turn turn) {
    for (int i = 0; i < assignment->share_count; i++) {
        assignment->shares[i]->turns_taken = turn;
        pthread_cond_broadcast(&assignment->shares[i]->job->turn_taken);
    }
    pthread_mutex_unlock(&scheduler->lock);
}

static bool select_in_order(struct scheduler *scheduler, struct slot *slot,
                            struct assignment *assignment, struct error *error) {
    struct share *first = assignment->shares[0];
    bool is_wanted = wait_for_turn(scheduler, assignment, TURN_SELECT);
    union carry carry = first->carry = first->job->carry;
    pthread_mutex_unlock(&scheduler->lock);
    if (!is_wanted || !pipeline_select(slot, &assignment->tile, &carry, error) ||
        assignment->tile.is_refused)
        return false;
    pthread_mutex_lock(&scheduler->lock);
    if (!last_share(assignment)->is_abandoned)
        last_share(assignment)->job->carry = carry;
    pass_turn(scheduler, assignment, TURN_SELECT);
    return true;
}

/* Nothing is refused from here on, so the tally never has to be wound back. */
static bool join_in_order(struct scheduler *scheduler, struct slot *slot,
                          struct assignment *assignment, struct error *error) {
    struct job *job = last_share(assignment)->job;
    bool is_wanted = wait_for_turn(scheduler, assignment, TURN_JOIN);
    pthread_mutex_unlock(&scheduler->lock);
    if (!is_wanted)
        return false;
    if (!job->tally)
        job->tally = calloc(1, job->tiler.traits.tally_size);
    if (!job->tally)
        return FAIL_NO_MEMORY(error);
    if (!pipeline_join(slot, &assignment->tile, job->tally, error))
        return false;
    pthread_mutex_lock(&scheduler->lock);
    pass_turn(scheduler, assignment, TURN_JOIN);
    return true;
}

/* False if a piece would be too large. */
static bool count_cuts(struct assignment *assignment, uint64_t *counts) {
    struct tile *tile = &assignment->tile;
    for (int i = 0; i < assignment->share_count; i++) {
        const struct piece_order *order = &assignment->shares[i]->order;
        counts[i] = piece_count_cuts(tile, order);
        if (order->is_strict && order->form == CUTS_ENDS &&
            tile_weigh(tile, counts[i], STRICT_ENDS_LIMIT)) {
            tile_refuse(tile, tile->advice);
            return false;
        }
    }
    return true;
}

static void compute(struct scheduler *scheduler, struct slot *slot, struct assignment *assignment,
                    struct outcome *outcome) {
    struct tile *tile = &assignment->tile;
    struct error *error = &outcome->error;
    struct traits traits = assignment->shares[0]->job->tiler.traits;
    uint64_t counts[JOBS_PER_TILE] = {0};
    if (!pipeline_mark(slot, tile, error) || tile->is_refused ||
        (traits.is_chained && !select_in_order(scheduler, slot, assignment, error)) ||
        !pipeline_describe(slot, tile, error) || tile->is_refused ||
        !count_cuts(assignment, counts) ||
        (traits.tally_size && !join_in_order(scheduler, slot, assignment, error)))
        return;
    for (int i = 0; i < assignment->share_count; i++) {
        outcome->pieces[i] = piece_new(tile, &assignment->shares[i]->order, counts[i]);
        if (!outcome->pieces[i])
            (void)FAIL_NO_MEMORY(error);
    }
}

static void settle_share(struct share *share, const struct tile *tile, struct piece *piece,
                         const struct error *error) {
    struct job *job = share->job;
    job->running--;
    if (error->code && !share->is_abandoned)
        queue_fail(job, error);
    if (!share->is_abandoned)
        job->advice = tile->advice;
    if (tile->is_refused && !share->is_abandoned) {
        job->tiler.cursor = share->start;
        if (share->turns_taken != TURN_NONE)
            job->carry = share->carry;
        queue_abandon(job, share);
    }
    if (share->is_abandoned) {
        share->block->shares--;
        free(piece);
        free(share);
    } else {
        queue_finish_share(share, piece);
    }
    queue_update(job);
}

void worker_run_here(struct job *job, const struct bench *bench) {
    struct scheduler *scheduler = job->customer->scheduler;
    struct assignment assignment;
    if (!queue_cut_job(job, bench, &assignment))
        return;
    struct outcome outcome = {0};
    pthread_mutex_unlock(&scheduler->lock);
    compute(scheduler, bench->slot, &assignment, &outcome);
    assignment.tile.advice = 0; /* workers are more patient than a loop */
    pthread_mutex_lock(&scheduler->lock);
    settle_share(assignment.shares[0], &assignment.tile, outcome.pieces[0], &outcome.error);
}

static void run_on_device(struct worker *worker, struct assignment *assignment,
                          struct outcome *outcome) {
    struct lane *lane = worker->lane;
    if (device_hold(lane->device, 0, &outcome->error)) {
        compute(lane->scheduler, worker->bench.slot, assignment, outcome);
        device_let_go(lane->device);
    } else if (outcome->error.code == ERROR_NO_MEMORY) {
        /* Its memory was released while the job idled. Sent again, it may be seated elsewhere. */
        outcome->error.code = ERROR_BUSY;
    }
    if (outcome->error.code == ERROR_DEVICE_FAILED)
        pool_drop(lane->scheduler->pool, lane->device, &outcome->error);
}

static void wait_for_work(struct lane *lane) {
    pthread_mutex_t *lock = &lane->scheduler->lock;
    struct pace pace = lane->pace;
    if (lane->is_polled || !pace_is_brisk(&pace)) {
        pthread_cond_wait(&lane->has_work, lock);
        return;
    }
    lane->is_polled = true;
    pthread_mutex_unlock(lock);
    bool is_locked = false;
    while (!is_locked && pace_is_brisk(&pace))
        is_locked = !lane->is_polled && pthread_mutex_trylock(lock) == 0;
    if (!is_locked)
        pthread_mutex_lock(lock);
    lane->is_polled = false;
}

static void *work(void *context) {
    struct worker *worker = context;
    struct scheduler *scheduler = worker->lane->scheduler;
    pthread_mutex_lock(&scheduler->lock);
    while (!scheduler->is_stopping) {
        struct assignment assignment;
        if (!queue_cut_next(worker->lane, &worker->bench, &assignment)) {
            wait_for_work(worker->lane);
            continue;
        }
        if (assignment.shares[0]->job->is_small)
            pace_note_small_job(&worker->lane->pace, scheduler->pool);
        struct outcome outcome = {0};
        worker->assignment = &assignment;
        worker->started_at = device_clock();
        pthread_mutex_unlock(&scheduler->lock);
        run_on_device(worker, &assignment, &outcome);
        pthread_mutex_lock(&scheduler->lock);
        worker->assignment = NULL;
        for (int i = 0; i < assignment.share_count; i++) {
            struct job *job = assignment.shares[i]->job;
            settle_share(assignment.shares[i], &assignment.tile, outcome.pieces[i], &outcome.error);
            job->wake(job);
        }
    }
    pthread_mutex_unlock(&scheduler->lock);
    return NULL;
}

bool workers_start(struct lane *lane, struct device *device, struct error *error) {
    if (lane->worker_count > 0)
        return true;
    lane->device = device;
    if (!lane->workers)
        lane->workers = calloc((size_t)device->slot_count, sizeof *lane->workers);
    while (lane->workers && lane->worker_count < device->slot_count) {
        struct worker *worker = &lane->workers[lane->worker_count];
        *worker = (struct worker){
            .lane = lane,
            .bench = {&device->slots[lane->worker_count],
                      malloc(TILE_SEGMENT_LIMIT * sizeof(struct segment))},
        };
        if (!worker->bench.segments || pthread_create(&worker->thread, NULL, work, worker) != 0) {
            free(worker->bench.segments);
            break;
        }
        (void)pthread_setname_np(worker->thread,
                                 device->number == PLACE_CPU ? "cpu worker" : "gpu worker");
        lane->worker_count++;
    }
    return lane->worker_count > 0 || FAIL(error, ERROR_NO_MEMORY, "cannot start a worker thread");
}

void workers_join(struct lane *lane) {
    for (int i = 0; i < lane->worker_count; i++) {
        pthread_join(lane->workers[i].thread, NULL);
        free(lane->workers[i].bench.segments);
    }
    free(lane->workers);
}

bool workers_are_late(const struct lane *lane, uint64_t cutoff) {
    for (int i = 0; i < lane->worker_count; i++)
        if (lane->workers[i].assignment && lane->workers[i].started_at < cutoff)
            return true;
    return false;
}

void workers_fail_jobs(const struct lane *lane, const struct error *error) {
    for (int i = 0; i < lane->worker_count; i++) {
        const struct assignment *assignment = lane->workers[i].assignment;
        for (int k = 0; assignment && k < assignment->share_count; k++)
            queue_fail_and_wake(assignment->shares[k]->job, error);
    }
}
