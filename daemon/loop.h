/* A thread with a libuv loop, which owns some of the connections. */
#pragma once

#include "daemon/config.h"
#include "daemon/monitor/monitor.h"
#include "daemon/user.h"
#include "protocol/tls.h"

struct loop {
    const struct config *config;
    struct scheduler *scheduler;
    struct monitor *monitor;
    SSL_CTX *tls; /* for TCP clients, or null */
    uv_loop_t uv;
    struct mailbox mailbox;
    pthread_t thread;
    LIST_HEAD(, connection) connections;
    atomic_int load;    /* connections, counting those still in the mailbox */
    atomic_int surplus; /* those in the mailbox that must displace another */
    atomic_bool is_draining;

    /* Where tiny jobs run. */
    struct slot slot;
    struct bench bench;
    struct pace pace;
    uv_idle_t polling;

    struct letter drain, abort, ping;
    atomic_bool owes_pong;
    /* Posted when the thread is about to end. */
    struct mailbox *farewell_to;
    struct letter farewell;
};

/* The caller has set the fields before `uv`, and the farewell. */
bool loop_init(struct loop *loop, struct error *error);
bool loop_start(struct loop *loop, struct error *error);
void loop_join(struct loop *loop);

/* Any thread may call these three. A draining loop refuses new requests, and ends when the others
 * are answered; aborting fails those. */
bool loop_adopt(struct loop *loop, int socket, struct peer peer, struct error *error);
void loop_drain(struct loop *loop);
void loop_abort(struct loop *loop);

/* For any thread. Returns whether the loop has got round to the ping before this one. */
bool loop_ping(struct loop *loop);

void loop_note_small_job(struct loop *loop);

/* Called for each connection that was adopted, once it is freed. */
void loop_release(struct loop *loop);
