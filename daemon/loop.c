#include "daemon/loop.h"

#include <stdlib.h>
#include <unistd.h>

#include "daemon/connection.h"

enum {
    /* A loop's thread gives up on a tile sooner than a worker does. */
    LOOP_PATIENCE = 1 << 14,
    SURPLUS_LIMIT = 64,
};

static void end_if_drained(struct loop *loop) {
    if (!loop->is_draining || loop->load > 0 || uv_is_closing((uv_handle_t *)&loop->polling))
        return;
    uv_close((uv_handle_t *)&loop->polling, NULL);
    mailbox_close(&loop->mailbox);
}

static void on_polling(uv_idle_t *polling) {
    if (!pace_is_brisk(&CONTAINER_OF(polling, struct loop, polling)->pace))
        uv_idle_stop(polling);
}

void loop_note_small_job(struct loop *loop) {
    pace_note_small_job(&loop->pace, loop->scheduler->pool);
    if (pace_is_brisk(&loop->pace))
        uv_idle_start(&loop->polling, on_polling);
}

void loop_release(struct loop *loop) {
    loop->load--;
    if (loop->config->private_fd)
        _exit(EXIT_SUCCESS); /* its client is waiting, and the kernel cleans up faster */
    end_if_drained(loop);
}

static void visit_connections(struct loop *loop, void (*visit)(struct connection *connection)) {
    struct connection *connection = LIST_FIRST(&loop->connections);
    for (struct connection *next = NULL; connection; connection = next) {
        next = LIST_NEXT(connection, link);
        visit(connection);
    }
}

static void on_drain(struct letter *letter) {
    struct loop *loop = CONTAINER_OF(letter, struct loop, drain);
    visit_connections(loop, connection_attend);
    end_if_drained(loop);
}

static void on_abort(struct letter *letter) {
    visit_connections(CONTAINER_OF(letter, struct loop, abort), connection_abort);
}

static void on_ping(struct letter *letter) {
    CONTAINER_OF(letter, struct loop, ping)->owes_pong = false;
}

bool loop_ping(struct loop *loop) {
    bool has_answered = !atomic_exchange(&loop->owes_pong, true);
    /* A loop that has drained is not stuck. */
    return !mailbox_post(&loop->mailbox, &loop->ping) || has_answered;
}

void loop_drain(struct loop *loop) {
    loop->is_draining = true;
    mailbox_post(&loop->mailbox, &loop->drain);
}

void loop_abort(struct loop *loop) {
    mailbox_post(&loop->mailbox, &loop->abort);
}

bool loop_adopt(struct loop *loop, int socket, struct peer peer, struct error *error) {
    bool is_surplus = !quota_take(&peer.user->quotas, RESOURCE_CONNECTIONS, 1, error);
    if (is_surplus && (!loop->tls || peer.is_local || loop->surplus >= SURPLUS_LIMIT))
        return false;
    if (is_surplus)
        quota_force(&peer.user->quotas, RESOURCE_CONNECTIONS, 1);
    struct connection *connection = connection_new(loop, socket, peer);
    if (!connection) {
        quota_return(&peer.user->quotas, RESOURCE_CONNECTIONS, 1);
        return FAIL_NO_MEMORY(error);
    }
    connection->is_surplus = is_surplus;
    loop->surplus += is_surplus;
    loop->load++;
    mailbox_post(&loop->mailbox, &connection->arrival);
    return true;
}

static void *run(void *context) {
    struct loop *loop = context;
    uv_run(&loop->uv, UV_RUN_DEFAULT);
    mailbox_post(loop->farewell_to, &loop->farewell);
    return NULL;
}

static bool check_status(int status, struct error *error) {
    return status == 0 ||
           FAIL(error, ERROR_INTERNAL, "cannot start a loop: %s", uv_strerror(status));
}

bool loop_init(struct loop *loop, struct error *error) {
    loop->drain.open = on_drain;
    loop->abort.open = on_abort;
    loop->ping.open = on_ping;
    loop->slot.driver = &cpu_driver;
    if (!cpu_driver.equip(&loop->slot, FULL_SLOT_BYTES, error))
        return false;
    loop->slot.patience = LOOP_PATIENCE;
    loop->bench = (struct bench){&loop->slot, malloc(TILE_SEGMENT_LIMIT * sizeof(struct segment))};
    int status = loop->bench.segments ? uv_loop_init(&loop->uv) : UV_ENOMEM;
    if (status == 0)
        status = mailbox_init(&loop->mailbox, &loop->uv);
    if (status == 0)
        status = uv_idle_init(&loop->uv, &loop->polling);
    return check_status(status, error);
}

bool loop_start(struct loop *loop, struct error *error) {
    if (!check_status(-pthread_create(&loop->thread, NULL, run, loop), error))
        return false;
    (void)pthread_setname_np(loop->thread, "loop");
    return true;
}

void loop_join(struct loop *loop) {
    pthread_join(loop->thread, NULL);
    uv_loop_close(&loop->uv);
    cpu_driver.strip(&loop->slot);
    free(loop->bench.segments);
}
