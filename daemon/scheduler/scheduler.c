#include "daemon/scheduler/scheduler.h"

#include <stdlib.h>
#include <string.h>

#include "daemon/scheduler/queue.h"
#include "daemon/scheduler/worker.h"

void scheduler_init(struct scheduler *scheduler, struct pool *pool) {
    *scheduler = (struct scheduler){.pool = pool, .lock = PTHREAD_MUTEX_INITIALIZER};
    for (int i = 0; i < LANE_COUNT; i++) {
        struct lane *lane = &scheduler->lanes[i];
        *lane = (struct lane){.scheduler = scheduler, .has_work = PTHREAD_COND_INITIALIZER};
        TAILQ_INIT(&lane->flows);
    }
}

void scheduler_done(struct scheduler *scheduler) {
    pthread_mutex_lock(&scheduler->lock);
    scheduler->is_stopping = true;
    for (int i = 0; i < LANE_COUNT; i++)
        pthread_cond_broadcast(&scheduler->lanes[i].has_work);
    pthread_mutex_unlock(&scheduler->lock);
    for (int i = 0; i < LANE_COUNT; i++)
        workers_join(&scheduler->lanes[i]);
}

struct hangs scheduler_fail_hung(struct scheduler *scheduler, uint64_t timeout_ms) {
    struct pool *pool = scheduler->pool;
    struct hangs hangs = {0};
    struct error error = {ERROR_DEVICE_FAILED,
                          "the device has hung: it took longer than hang-timeout"};
    uint64_t cutoff = device_clock_ago(timeout_ms);
    pthread_mutex_lock(&scheduler->lock);
    hangs.on_cpu = workers_are_late(&scheduler->lanes[lane_number(&pool->cpu)], cutoff);
    for (int i = 0; pool->is_probed && i < pool->gpu_count; i++) {
        struct lane *lane = &scheduler->lanes[i];
        if (!workers_are_late(lane, cutoff) && !device_is_late(&pool->gpus[i], cutoff))
            continue;
        hangs.on_gpu = true;
        pool_drop(pool, &pool->gpus[i], &error);
        workers_fail_jobs(lane, &error);
        while (!TAILQ_EMPTY(&lane->flows))
            queue_fail_and_wake(TAILQ_FIRST(&TAILQ_FIRST(&lane->flows)->jobs), &error);
    }
    pthread_mutex_unlock(&scheduler->lock);
    return hangs;
}

void scheduler_count_queued(struct scheduler *scheduler,
                            uint64_t counts[LANE_COUNT][METHOD_COUNT]) {
    memset(counts, 0, LANE_COUNT * sizeof *counts);
    const struct flow *flow = NULL;
    const struct job *job = NULL;
    pthread_mutex_lock(&scheduler->lock);
    for (int i = 0; i < LANE_COUNT; i++)
        TAILQ_FOREACH (flow, &scheduler->lanes[i].flows, link)
            TAILQ_FOREACH (job, &flow->jobs, link)
                counts[i][job->recipe.method]++;
    pthread_mutex_unlock(&scheduler->lock);
}

void customer_init(struct customer *customer, struct scheduler *scheduler) {
    *customer = (struct customer){.scheduler = scheduler};
    for (int i = 0; i < LANE_COUNT; i++) {
        customer->flows[i].customer = customer;
        TAILQ_INIT(&customer->flows[i].jobs);
    }
}

void job_init(struct job *job, struct customer *customer, const struct recipe *recipe,
              enum cuts_form form) {
    *job = (struct job){
        .customer = customer,
        .recipe = *recipe,
        .form = form,
        .turn_taken = PTHREAD_COND_INITIALIZER,
    };
    tiler_init(&job->tiler, recipe, form);
    TAILQ_INIT(&job->blocks);
    TAILQ_INIT(&job->shares);
}

static void lock(struct job *job) {
    pthread_mutex_lock(&job->customer->scheduler->lock);
}

static void update_and_unlock(struct job *job) {
    queue_update(job);
    pthread_mutex_unlock(&job->customer->scheduler->lock);
}

void job_start(struct job *job, const struct bench *bench) {
    lock(job);
    if (bench)
        worker_run_here(job, bench);
    struct error error;
    if (!tiler_is_done(&job->tiler) && !workers_start(queue_lane_of(job), job->seat.device, &error))
        queue_fail_and_wake(job, &error);
    job->is_started = true;
    update_and_unlock(job);
}

void job_add_block(struct job *job, struct block *block) {
    lock(job);
    TAILQ_INSERT_TAIL(&job->blocks, block, link);
    update_and_unlock(job);
}

void job_fill_block(struct job *job, struct block *block, uint64_t end) {
    lock(job);
    block->view.end = end;
    block->is_ready = true;
    update_and_unlock(job);
}

void job_end_input(struct job *job) {
    lock(job);
    job->tiler.items.is_open = false;
    job->has_all_input = true;
    update_and_unlock(job);
}

void job_fail(struct job *job, const struct error *error) {
    lock(job);
    queue_fail(job, error);
    update_and_unlock(job);
}

bool job_awaits_worker(struct job *job) {
    lock(job);
    bool awaits = job->running > 0 || job->is_queued;
    pthread_mutex_unlock(&job->customer->scheduler->lock);
    return awaits;
}

/* The last block always stays: the next one's overlap comes from it. */
static bool is_spent(const struct job *job, const struct block *block) {
    return job->is_started && TAILQ_NEXT(block, link) && block->is_ready && block->shares == 0 &&
           !tiler_can_advance(&job->tiler, &block->view);
}

void job_collect(struct job *job, uint64_t bytes, struct harvest *harvest) {
    TAILQ_INIT(&harvest->shares);
    TAILQ_INIT(&harvest->blocks);
    lock(job);
    struct share *share = NULL;
    while (bytes > 0 && (share = TAILQ_FIRST(&job->shares)) && share->piece) {
        queue_remove_share(share);
        TAILQ_INSERT_TAIL(&harvest->shares, share, link);
        bytes -= min_u64(bytes, piece_footprint(share->piece));
    }
    harvest->has_more = !TAILQ_EMPTY(&job->shares) && TAILQ_FIRST(&job->shares)->piece;
    struct block *block = NULL;
    while ((block = TAILQ_FIRST(&job->blocks)) && is_spent(job, block)) {
        TAILQ_REMOVE(&job->blocks, block, link);
        TAILQ_INSERT_TAIL(&harvest->blocks, block, link);
    }
    harvest->error.code = job->error.code;
    if (job->error.code)
        harvest->error = job->error;
    harvest->has_ended =
        job->error.code || (job->is_started && job->has_all_input && tiler_is_done(&job->tiler) &&
                            TAILQ_EMPTY(&job->shares));
    harvest->is_idle = job->running == 0;
    pthread_mutex_unlock(&job->customer->scheduler->lock);
}

void job_done(struct job *job, struct block_list *blocks) {
    TAILQ_INIT(blocks);
    TAILQ_CONCAT(blocks, &job->blocks, link);
    free(job->tally);
    pthread_cond_destroy(&job->turn_taken);
    if (job->seat.device)
        seat_leave(&job->seat);
}
