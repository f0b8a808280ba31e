/* One client's socket, and everything that belongs to it. Only its loop's thread touches it. */
#pragma once

#include "daemon/inbox.h"
#include "daemon/loop.h"
#include "daemon/outbox.h"
#include "daemon/request.h"
#include "daemon/timeouts.h"

enum connection_state {
    CONNECTION_OPEN,
    CONNECTION_PARTING,   /* its last replies are being sent */
    CONNECTION_LINGERING, /* closing now could make TCP drop those replies */
    CONNECTION_CLOSED,    /* it waits for its requests to let go */
};

struct connection {
    LIST_ENTRY(connection) link;
    struct loop *loop;
    struct peer peer;
    struct letter arrival;
    enum connection_state state;
    uv_poll_t poll;
    uv_timer_t timer; /* for the time-outs while it is open, and then for parting */
    struct timeouts timeouts;
    int polled_events, open_handles;
    bool has_lost_reply;
    bool is_surplus; /* it came past the limit, so on arrival it displaces one that has no key */

    struct channel channel;
    struct outbox outbox;
    struct customer customer;
    uint64_t unread_bytes; /* as its user has been charged */
    bool has_greeted;
    struct request_table requests;
    LIST_HEAD(, region) regions;
    struct inbox inbox; /* last, as its buffer is not cleared */
};

/* For any thread, which has taken one of the user's connections. It starts when its loop opens
 * `arrival`. */
struct connection *connection_new(struct loop *loop, int socket, struct peer peer);

/* Queues a frame; see outbox_add. */
void connection_send(struct connection *connection, const struct message *message,
                     struct piece *piece, uint64_t payload_size);

/* Answers a request that needed no state with `done`. */
void connection_confirm(struct connection *connection, uint64_t id);

/* Answers a request with `done` and an error. With id 0 the connection then closes. */
void connection_refuse(struct connection *connection, uint64_t id, const struct error *error);

/* Reads and acts on what has come for an open connection, or closes it if the client has gone. */
void connection_receive(struct connection *connection);

/* Every callback on the loop ends with this, and nothing else calls it. It sends, reads what had to
 * wait, and may free the connection. */
void connection_attend(struct connection *connection);

/* Fails what is left when the time for draining is up, and attends. */
void connection_abort(struct connection *connection);
