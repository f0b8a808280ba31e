/* A `run` request: a job, from its first frame to its `done`. */
#pragma once

#include "daemon/connection.h"
#include "daemon/delivery.h"
#include "daemon/input.h"

struct run {
    struct request request;
    struct job job;
    struct input input;
    struct delivery delivery;
    struct demand demand;

    struct request_errand preparing;
    struct seat seat; /* the errand's, until it returns */
    struct error refusal;
    bool runs_on_loop; /* it is tiny, and starts when its input is whole */

    uint64_t arrived_at;
    bool has_begun;
    struct letter news;
    uv_timer_t *deadline;
};

bool run_start(struct connection *connection, struct incoming *incoming, struct error *error);

/* Null unless an unanswered job has this id. */
struct run *run_find(const struct connection *connection, uint64_t id);

bool runs_await_workers(const struct connection *connection);

/* A `write` or `filled` frame. `run` may be null, which is an error. */
bool run_write(struct run *run, const struct incoming *incoming, struct error *error);

/* Where the next bytes of a payload go, of which `left` remain. False if the job has no room for
 * now, or has failed. Each of these three may end the job, and free it. */
bool run_payload_room(struct run *run, uint64_t left, struct iovec *room);
void run_take_payload(struct run *run, uint64_t size);
void run_end_payload(struct run *run);
