/* What all requests share: an id, a place in their user's quota, exactly one `done`, and errands
 * that may outlast the answer. */
#pragma once

#include "daemon/crew.h"
#include "daemon/outbox.h"
#include "protocol/message.h"

struct connection;
struct request;

/* A decoded frame. Whoever keeps the descriptor sets `fd` to -1. */
struct incoming {
    struct message message;
    uint64_t payload_size;
    int fd;
};

/* Either function may free the request. */
struct request_kind {
    /* Answers with this error at once. */
    void (*stop)(struct request *request, const struct error *error);
    /* The outbox has the room that the request waited for, or a block has been read. */
    void (*resume)(struct request *request);
};

struct request {
    LIST_ENTRY(request) link;
    TAILQ_ENTRY(request) waiting_link;
    const struct request_kind *kind;
    struct connection *connection;
    uint64_t id;
    int errands;
    bool is_answered, is_waiting;
};

enum {
    REQUEST_BUCKETS = 64
};

struct request_table {
    LIST_HEAD(, request) buckets[REQUEST_BUCKETS]; /* the unanswered, by id */
    TAILQ_HEAD(, request) waiting;
    int unanswered, alive;
};

void request_table_init(struct request_table *table);
struct request *request_find(const struct request_table *table, uint64_t id);
void requests_stop_all(struct request_table *table, const struct error *error);
void requests_resume(struct request_table *table, const struct outbox *outbox);

static inline bool requests_are_waiting(const struct request_table *table) {
    return !TAILQ_EMPTY(&table->waiting);
}

/* Allocates `size` zeroed bytes that begin with a request, unless the daemon is draining or the
 * user has too many. */
void *request_new(struct connection *connection, uint64_t id, const struct request_kind *kind,
                  size_t size, struct error *error);
/* Once it is answered and its errands are back. */
void request_free(struct request *request);

/* Sends `done`, unless it has been sent. `device` is a placement; PLACE_AUTO names none. */
void request_answer(struct request *request, int device, const struct error *error);
/* A `stop` for requests that only wait for an errand. */
void request_give_up(struct request *request, const struct error *error);

void request_wait_for_outbox(struct request *request);

struct request_errand {
    struct errand errand;
    struct request *request;
    struct crew *crew;                                /* null for the user's usual one */
    void (*work)(struct request_errand *errand);      /* on a thread that may block */
    void (*on_return)(struct request_errand *errand); /* on the loop; may free the request */
};

void request_send_errand(struct request *request, struct request_errand *errand);
