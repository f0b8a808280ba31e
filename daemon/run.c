#include "daemon/run.h"

#include <stdlib.h>

#include "protocol/placement.h"

enum {
    /* Up to this size a job may share a launch, and its memory is not worth pinning. */
    SMALL_JOB_BYTES = 256 << 10,
    /* What an item of a batch costs, as if it were this much longer. */
    ITEM_BYTES = 64,
    /* What passing a job to a worker that is awake, and back, costs the loop. */
    QUEUEING_NANOSECONDS = 20000,
};

static void free_timer(uv_handle_t *timer) {
    free(timer);
}

static void release(struct run *run) {
    mailbox_withdraw(&run->request.connection->loop->mailbox, &run->news);
    struct block_list blocks;
    job_done(&run->job, &blocks);
    input_free_blocks(&run->input, &blocks);
    input_done(&run->input);
    region_unref(run->delivery.output);
    request_free(&run->request);
}

static struct tally *tally_of(const struct run *run) {
    return monitor_tally(run->request.connection->loop->monitor, &run->job.recipe,
                         run->job.seat.device);
}

static void answer(struct run *run, const struct error *error) {
    if (run->request.is_answered)
        return;
    tally_add_outcome(tally_of(run), error->code, run->input.size - run->input.bad_bytes,
                      device_clock() - run->arrived_at);
    if (run->has_begun)
        tally_of(run)->active--;
    const struct device *device = run->job.seat.device;
    request_answer(&run->request, device ? device->number : PLACE_AUTO, error);
    run->input.is_abandoned = true;
    if (run->deadline)
        uv_close((uv_handle_t *)run->deadline, free_timer);
    run->deadline = NULL;
}

/* Sends what is ready, keeps the input coming, and answers and frees the job when it is time. */
static void advance(struct run *run) {
    struct request *request = &run->request;
    const struct outbox *outbox = &request->connection->outbox;
    struct harvest harvest;
    for (;;) {
        job_collect(&run->job, outbox_room(outbox), &harvest);
        input_free_blocks(&run->input, &harvest.blocks);
        struct error error;
        if (deliver(&run->delivery, request, &run->job.tiler, &harvest.shares, &error) &&
            (harvest.has_ended || input_read_ahead(&run->input, &error)))
            break;
        job_fail(&run->job, &error);
    }
    if (harvest.has_ended)
        answer(run, &harvest.error);
    else if (harvest.has_more)
        request_wait_for_outbox(request);
    if (request->is_answered && harvest.is_idle && request->errands == 0)
        release(run);
}

static void fail(struct run *run, const struct error *error) {
    job_fail(&run->job, error);
    advance(run);
}

static void stop(struct request *request, const struct error *error) {
    fail(CONTAINER_OF(request, struct run, request), error);
}

static void resume(struct request *request) {
    advance(CONTAINER_OF(request, struct run, request));
}

static const struct request_kind run_kind = {stop, resume};

static void wake(struct job *job) {
    struct run *run = CONTAINER_OF(job, struct run, job);
    mailbox_post(&run->request.connection->loop->mailbox, &run->news);
}

static void on_news(struct letter *letter) {
    struct run *run = CONTAINER_OF(letter, struct run, news);
    struct connection *connection = run->request.connection;
    advance(run);
    connection_attend(connection);
}

static void on_deadline(uv_timer_t *timer) {
    struct run *run = timer->data;
    struct connection *connection = run->request.connection;
    fail(run, &(struct error){ERROR_DEADLINE, "the job did not finish before its deadline"});
    connection_attend(connection);
}

static bool set_deadline(struct run *run, uint64_t milliseconds, struct error *error) {
    if (milliseconds == 0)
        return true;
    run->deadline = malloc(sizeof *run->deadline);
    if (!run->deadline)
        return FAIL_NO_MEMORY(error);
    uv_loop_t *loop = &run->request.connection->loop->uv;
    uv_update_time(loop);
    uv_timer_init(loop, run->deadline);
    run->deadline->data = run;
    uv_timer_start(run->deadline, on_deadline, milliseconds, 0);
    return true;
}

static struct region *source_region(const struct run *run) {
    return run->input.ring ? run->input.ring : run->input.region;
}

static bool wants_pinning(const struct run *run, const struct seat *seat) {
    const struct region *region = source_region(run);
    bool is_on_gpu = seat->device && seat->device->number != PLACE_CPU;
    return is_on_gpu && !run->job.is_small && region &&
           region->memory.import.kind == MEMORY_SHARED && region->memory.pinning == PINNING_UNTRIED;
}

static void begin(struct run *run) {
    run->has_begun = true;
    tally_of(run)->active++;
    input_begin(&run->input, run->job.seat.device);
    if (!run->runs_on_loop)
        job_start(&run->job, NULL);
}

/* Everything before a job's start that may block. */
static void prepare(struct request_errand *errand) {
    struct run *run = CONTAINER_OF(errand, struct run, preparing);
    if (!input_check_file(&run->input, &run->refusal))
        return;
    if (!run->seat.device && seat_find(run->job.customer->scheduler->pool, &run->demand,
                                       SEAT_BLOCKING, &run->seat, &run->refusal) != SEAT_FOUND)
        return;
    if (wants_pinning(run, &run->seat))
        memory_pin(&source_region(run)->memory, run->seat.device->number);
}

static void on_prepared(struct request_errand *errand) {
    struct run *run = CONTAINER_OF(errand, struct run, preparing);
    run->job.seat = run->seat;
    if (run->refusal.code)
        job_fail(&run->job, &run->refusal);
    else if (!run->request.is_answered)
        begin(run);
    advance(run);
}

/* Input in device memory is chunked where it is. */
static bool place_with_input(struct demand *demand, const struct region *region,
                             struct error *error) {
    if (!region || region->memory.import.kind == MEMORY_SHARED)
        return true;
    int gpu = region->memory.import.gpu;
    if (demand->placement == PLACE_CPU || (demand->placement >= 0 && demand->placement != gpu))
        return FAIL(error, ERROR_BAD_PARAMETER,
                    "input in the memory of gpu:%d cannot run on another device", gpu);
    demand->work.is_on_device = true;
    demand->placement = gpu;
    return true;
}

/* Waking a worker would take longer than the job. But jobs that come in a row keep the workers
 * awake, and would hold up the loop's other connections, so only one a turn may take that long. */
static bool claim_loop(struct run *run) {
    bool *has_had_its_job = &run->request.connection->inbox.has_had_its_job;
    double nanoseconds = demand_cpu_nanoseconds(&run->demand);
    if (nanoseconds > (*has_had_its_job ? QUEUEING_NANOSECONDS : HAND_OVER_NANOSECONDS))
        return false;
    *has_had_its_job = true;
    return true;
}

/* Once the preamble is whole. */
static bool seat(struct run *run, struct error *error) {
    struct input *input = &run->input;
    if (!input_describe(input, error) || !place_with_input(&run->demand, input->region, error))
        return false;
    run->delivery.is_batch = input->is_batch;
    run->delivery.has_bad_items = input->has_bad_items;
    run->demand.bytes = input->size;
    if (input->is_batch)
        run->demand.bytes += ITEM_BYTES * input->item_count;
    run->job.is_small = run->demand.bytes <= SMALL_JOB_BYTES;
    if (run->job.is_small)
        loop_note_small_job(run->request.connection->loop);
    enum seat_outcome outcome = seat_find(run->job.customer->scheduler->pool, &run->demand,
                                          SEAT_WITHOUT_BLOCKING, &run->seat, error);
    if (outcome == SEAT_REFUSED)
        return false;
    if (outcome == SEAT_WOULD_BLOCK || input->fd >= 0 || wants_pinning(run, &run->seat)) {
        run->preparing = (struct request_errand){.work = prepare, .on_return = on_prepared};
        request_send_errand(&run->request, &run->preparing);
        return true;
    }
    run->job.seat = run->seat;
    run->runs_on_loop = run->seat.device->number == PLACE_CPU && !input->has_more && !input->ring &&
                        claim_loop(run);
    begin(run);
    return true;
}

bool run_start(struct connection *connection, struct incoming *incoming, struct error *error) {
    const struct message *message = &incoming->message;
    struct run *run = request_new(connection, message->id, &run_kind, sizeof *run, error);
    if (!run)
        return false;
    job_init(&run->job, &connection->customer, &message->recipe, message->cuts);
    run->job.wake = wake;
    run->job.is_strict = message->output != 0;
    run->arrived_at = device_clock();
    run->news.open = on_news;
    run->demand = (struct demand){.work.recipe = &run->job.recipe, .placement = message->device};
    struct error failure;
    if (!input_init(&run->input, &run->request, &run->job, incoming, &failure) ||
        !delivery_init(&run->delivery, connection, message->output, &failure) ||
        !set_deadline(run, message->deadline_ms, &failure) ||
        (!input_awaits_preamble(&run->input) && !seat(run, &failure)))
        fail(run, &failure);
    return true;
}

struct run *run_find(const struct connection *connection, uint64_t id) {
    struct request *request = request_find(&connection->requests, id);
    return request && request->kind == &run_kind ? CONTAINER_OF(request, struct run, request)
                                                 : NULL;
}

bool runs_await_workers(const struct connection *connection) {
    struct request *request = NULL;
    for (int i = 0; i < REQUEST_BUCKETS; i++)
        LIST_FOREACH (request, &connection->requests.buckets[i], link)
            if (request->kind == &run_kind &&
                job_awaits_worker(&CONTAINER_OF(request, struct run, request)->job))
                return true;
    return false;
}

bool run_write(struct run *run, const struct incoming *incoming, struct error *error) {
    if (run && incoming->message.op == OP_FILLED)
        return input_accept_filled(&run->input, incoming->message.count, error);
    if (!run || !run->input.has_more)
        return FAIL(error, ERROR_MALFORMED, "input came for a request that expects no more");
    run->input.has_more = incoming->message.more;
    return true;
}

bool run_payload_room(struct run *run, uint64_t left, struct iovec *room) {
    struct error error;
    error.code = ERROR_NONE;
    if (input_room(&run->input, left, room, &error))
        return true;
    if (error.code)
        fail(run, &error);
    return false;
}

void run_take_payload(struct run *run, uint64_t size) {
    /* No tile covers a failed item, so no worker's news would free the blocks that it fills. */
    if (run->input.has_bad_items)
        wake(&run->job);
    struct error error;
    if (input_take(&run->input, size) && !seat(run, &error))
        fail(run, &error);
}

void run_end_payload(struct run *run) {
    struct error error;
    if (!input_end_payload(&run->input, &error)) {
        fail(run, &error);
        return;
    }
    if (run->runs_on_loop)
        job_start(&run->job, &run->request.connection->loop->bench);
    if (!run->input.has_more)
        advance(run);
}
