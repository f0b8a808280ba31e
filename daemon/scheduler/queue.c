#include "daemon/scheduler/queue.h"

#include <stdlib.h>

#include "protocol/method.h"

#define UNCOLLECTED_LIMIT (16 * MIB)
/* Small jobs stop joining a tile at this size, so that the first is not held up by the rest. */
enum {
    JOINED_POSITIONS = 1 << 18
};

struct lane *queue_lane_of(const struct job *job) {
    return &job->customer->scheduler->lanes[lane_number(job->seat.device)];
}

static void call_worker(struct lane *lane) {
    if (lane->is_polled)
        lane->is_polled = false;
    else
        pthread_cond_signal(&lane->has_work);
}

static void update_flow(struct flow *flow) {
    struct customer *customer = flow->customer;
    struct lane *lane = &customer->scheduler->lanes[flow - customer->flows];
    bool is_due = !TAILQ_EMPTY(&flow->jobs) && customer->uncollected_bytes < UNCOLLECTED_LIMIT;
    if (is_due && !flow->is_queued) {
        TAILQ_INSERT_TAIL(&lane->flows, flow, link);
        call_worker(lane);
    } else if (!is_due && flow->is_queued) {
        TAILQ_REMOVE(&lane->flows, flow, link);
    }
    flow->is_queued = is_due;
}

static void set_uncollected(struct customer *customer, uint64_t bytes) {
    bool was_below = customer->uncollected_bytes < UNCOLLECTED_LIMIT;
    customer->uncollected_bytes = bytes;
    for (int i = 0; was_below != (bytes < UNCOLLECTED_LIMIT) && i < LANE_COUNT; i++)
        update_flow(&customer->flows[i]);
}

static struct block *next_block(const struct job *job) {
    struct block *block = NULL;
    TAILQ_FOREACH (block, &job->blocks, link) {
        if (!block->is_ready)
            break;
        if (tiler_can_advance(&job->tiler, &block->view))
            return block;
    }
    return NULL;
}

static bool can_run(const struct job *job) {
    /* One slot of a GPU is left for others. On the CPU a tile is over soon enough. */
    const struct device *device = job->seat.device;
    int most = device->slot_count - (device->number != PLACE_CPU);
    return !job->error.code && job->running < most && next_block(job);
}

static void set_queued(struct job *job, bool is_queued) {
    if (is_queued == job->is_queued)
        return;
    struct flow *flow = &job->customer->flows[lane_number(job->seat.device)];
    if (is_queued)
        TAILQ_INSERT_TAIL(&flow->jobs, job, link);
    else
        TAILQ_REMOVE(&flow->jobs, job, link);
    job->is_queued = is_queued;
    update_flow(flow);
}

void queue_update(struct job *job) {
    if (job->is_started)
        set_queued(job, can_run(job));
}

static bool add_share(struct job *job, struct assignment *assignment, struct tile_room *room) {
    struct block *block = next_block(job);
    struct share *share = block ? malloc(sizeof *share) : NULL;
    if (block && !share) {
        struct error error;
        (void)FAIL_NO_MEMORY(&error);
        queue_fail_and_wake(job, &error);
    }
    if (!share)
        return false;
    struct tile *tile = &assignment->tile;
    *share = (struct share){
        .job = job,
        .block = block,
        .start = job->tiler.cursor,
        .order = {tile->segment_count, 0, job->tiler.cursor.item, job->form, job->is_strict},
    };
    /* One copy must not span two jobs' pinned regions, even if they are neighbours. */
    struct view view = block->view;
    if (assignment->share_count > 0 && view.residence == IN_PINNED_MEMORY)
        view.residence = IN_PAGEABLE_MEMORY;
    tiler_advance(&job->tiler, &view, tile, room);
    share->order.segment_count = tile->segment_count - share->order.first_segment;
    TAILQ_INSERT_TAIL(&job->shares, share, link);
    block->shares++;
    job->running++;
    assignment->shares[assignment->share_count++] = share;
    return true;
}

static bool start_tile(struct job *job, const struct bench *bench, struct assignment *assignment,
                       struct tile_room *room) {
    assignment->tile =
        (struct tile){.recipe = &job->recipe, .form = job->form, .segments = bench->segments};
    assignment->share_count = 0;
    *room = job->seat.room;
    if (job->advice)
        room->positions = min_u64(room->positions, job->advice);
    return add_share(job, assignment, room);
}

bool queue_cut_job(struct job *job, const struct bench *bench, struct assignment *assignment) {
    struct tile_room room;
    return !job->error.code && start_tile(job, bench, assignment, &room);
}

static bool is_small_and_fresh(const struct job *job) {
    return job->is_small && !job->advice && job->tiler.cursor.item == 0 &&
           job->tiler.cursor.element == 0;
}

static bool may_join(const struct job *job, const struct tile *tile, const struct tile_room *room) {
    return is_small_and_fresh(job) && room->positions > 0 && room->segments > 0 &&
           tile->positions < JOINED_POSITIONS && tile->segments[tile->segment_count - 1].is_last &&
           job->form == tile->form && recipe_equal(&job->recipe, tile->recipe) &&
           (TAILQ_FIRST(&job->blocks)->view.residence == IN_DEVICE_MEMORY) ==
               (tile->segments[0].residence == IN_DEVICE_MEMORY);
}

/* Sends a job, and its client, to the back of the queue. */
static void end_turn(struct job *job) {
    struct flow *flow = &job->customer->flows[lane_number(job->seat.device)];
    set_queued(job, false);
    if (flow->is_queued) {
        TAILQ_REMOVE(&queue_lane_of(job)->flows, flow, link);
        TAILQ_INSERT_TAIL(&queue_lane_of(job)->flows, flow, link);
    }
    queue_update(job);
}

/* Adds small jobs that are waiting at the front of their clients' queues. */
static void join_small_jobs(struct lane *lane, struct assignment *assignment,
                            struct tile_room *room) {
    struct flow *flow = TAILQ_FIRST(&lane->flows);
    for (int looks = 1; flow && looks < JOBS_PER_TILE; looks++) {
        struct job *job = TAILQ_FIRST(&flow->jobs);
        flow = TAILQ_NEXT(flow, link);
        if (!may_join(job, &assignment->tile, room))
            continue;
        (void)add_share(job, assignment, room);
        end_turn(job);
        flow = flow ? flow : TAILQ_FIRST(&lane->flows);
    }
}

bool queue_cut_next(struct lane *lane, const struct bench *bench, struct assignment *assignment) {
    bool is_cut = false;
    while (!is_cut && !TAILQ_EMPTY(&lane->flows)) {
        struct job *job = TAILQ_FIRST(&TAILQ_FIRST(&lane->flows)->jobs);
        bool takes_others = lane->device->number != PLACE_CPU && is_small_and_fresh(job);
        struct tile_room room;
        is_cut = start_tile(job, bench, assignment, &room);
        end_turn(job);
        if (is_cut && takes_others)
            join_small_jobs(lane, assignment, &room);
    }
    if (!TAILQ_EMPTY(&lane->flows))
        call_worker(lane);
    return is_cut;
}

void queue_finish_share(struct share *share, struct piece *piece) {
    struct customer *customer = share->job->customer;
    share->piece = piece;
    set_uncollected(customer, customer->uncollected_bytes + piece_footprint(piece));
}

void queue_remove_share(struct share *share) {
    struct customer *customer = share->job->customer;
    TAILQ_REMOVE(&share->job->shares, share, link);
    if (share->piece) {
        share->block->shares--;
        set_uncollected(customer, customer->uncollected_bytes - piece_footprint(share->piece));
    }
}

void queue_abandon(struct job *job, struct share *first) {
    for (struct share *share = first, *next = NULL; share; share = next) {
        next = TAILQ_NEXT(share, link);
        queue_remove_share(share);
        share->is_abandoned = true;
        if (share->piece) {
            free(share->piece);
            free(share);
        }
    }
    pthread_cond_broadcast(&job->turn_taken);
}

void queue_fail(struct job *job, const struct error *error) {
    if (job->error.code)
        return;
    job->error = *error;
    queue_abandon(job, TAILQ_FIRST(&job->shares));
    queue_update(job);
}

void queue_fail_and_wake(struct job *job, const struct error *error) {
    queue_fail(job, error);
    job->wake(job);
}
