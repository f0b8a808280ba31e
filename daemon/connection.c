#include "daemon/connection.h"

#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

#include "daemon/log.h"
#include "daemon/region.h"
#include "protocol/placement.h"

enum {
    PARTING_MILLISECONDS = 1000
};

void connection_send(struct connection *connection, const struct message *message,
                     struct piece *piece, uint64_t payload_size) {
    connection->timeouts.quiet_since = 0;
    if (connection->state != CONNECTION_OPEN || connection->has_lost_reply)
        free(piece);
    else if (!outbox_add(&connection->outbox, message, piece, payload_size))
        connection->has_lost_reply = true;
}

static void on_handle_closed(uv_handle_t *handle) {
    struct connection *connection = handle->data;
    connection->open_handles--;
    connection_attend(connection);
}

static void close_socket(struct connection *connection) {
    connection->state = CONNECTION_CLOSED;
    uv_close((uv_handle_t *)&connection->timer, on_handle_closed);
    if (connection->poll.data)
        uv_close((uv_handle_t *)&connection->poll, on_handle_closed);
    channel_close(&connection->channel);
    outbox_clear(&connection->outbox);
}

static void on_parting_timeout(uv_timer_t *timer) {
    struct connection *connection = timer->data;
    close_socket(connection);
    connection_attend(connection);
}

static void part(struct connection *connection) {
    if (connection->state != CONNECTION_OPEN)
        return;
    connection->state = CONNECTION_PARTING;
    uv_timer_start(&connection->timer, on_parting_timeout, PARTING_MILLISECONDS, 0);
}

void connection_confirm(struct connection *connection, uint64_t id) {
    struct message done = {.op = OP_DONE, .id = id, .device = PLACE_AUTO};
    connection_send(connection, &done, NULL, 0);
}

void connection_refuse(struct connection *connection, uint64_t id, const struct error *error) {
    struct message done = {.op = OP_DONE, .id = id, .device = PLACE_AUTO, .error = *error};
    connection_send(connection, &done, NULL, 0);
    connection->loop->monitor->refusals[error->code]++;
    if (id != 0)
        return;
    log_client_warning("expelled %s: %s", connection->peer.name, error->message);
    part(connection);
}

void connection_abort(struct connection *connection) {
    struct error error = {ERROR_DRAINING, "the daemon stopped before the request was done"};
    requests_stop_all(&connection->requests, &error);
    part(connection);
    connection_attend(connection);
}

static void flush(struct connection *connection) {
    if (connection->state != CONNECTION_CLOSED &&
        (connection->has_lost_reply || !outbox_flush(&connection->outbox, &connection->channel)))
        close_socket(connection);
}

/* A client that has only closed its sending half can still read. */
static void see_off(struct connection *connection) {
    flush(connection);
    if (connection->state != CONNECTION_CLOSED)
        close_socket(connection);
}

void connection_receive(struct connection *connection) {
    if (!inbox_receive(connection))
        see_off(connection);
}

/* Each connection's backlog is bounded, but a user has many. Whole MiB keep this off fast paths. */
static void charge_unread_results(struct connection *connection) {
    struct quotas *quotas = &connection->peer.user->quotas;
    uint64_t charged = connection->unread_bytes;
    uint64_t bytes =
        (connection->outbox.bytes + connection->customer.uncollected_bytes) / MIB * MIB;
    struct error error;
    if (bytes < charged) {
        quota_return(quotas, RESOURCE_UNREAD_RESULTS, charged - bytes);
    } else if (bytes > charged &&
               !quota_take(quotas, RESOURCE_UNREAD_RESULTS, bytes - charged, &error)) {
        if (outbox_room(&connection->outbox) == 0)
            connection_refuse(connection, 0, &error);
        return;
    }
    connection->unread_bytes = bytes;
}

static void serve(struct connection *connection) {
    flush(connection);
    if (connection->state != CONNECTION_OPEN)
        return;
    /* Frames first: a large job would fill the outbox again, and its own `cancel` go unread. */
    if (connection->inbox.is_stalled)
        connection_receive(connection);
    requests_resume(&connection->requests, &connection->outbox);
    if (connection->state == CONNECTION_OPEN)
        charge_unread_results(connection);
    if (connection->loop->is_draining && connection->requests.unanswered == 0 &&
        connection->outbox.bytes == 0)
        part(connection);
}

static void wind_down(struct connection *connection) {
    struct error error = {ERROR_CANCELLED, "the connection closed"};
    requests_stop_all(&connection->requests, &error);
    regions_detach_all(connection);
    flush(connection);
    if (connection->state != CONNECTION_PARTING || connection->outbox.bytes > 0)
        return;
    if (!connection->peer.is_local && shutdown(connection->channel.socket, SHUT_WR) == 0)
        connection->state = CONNECTION_LINGERING;
    else
        close_socket(connection);
}

static void on_poll(uv_poll_t *poll, int status, int events) {
    struct connection *connection = poll->data;
    bool is_readable = status >= 0 && (events & UV_READABLE);
    if (is_readable && connection->state == CONNECTION_OPEN)
        connection_receive(connection);
    else if (is_readable ? !inbox_discard(connection) : status < 0 || (events & UV_DISCONNECT))
        see_off(connection);
    connection_attend(connection);
}

static void watch(struct connection *connection) {
    bool is_stalled = connection->state == CONNECTION_OPEN && connection->inbox.is_stalled;
    bool has_output = connection->outbox.bytes > 0 || requests_are_waiting(&connection->requests) ||
                      connection->has_lost_reply;
    int events = (is_stalled ? UV_DISCONNECT : UV_READABLE) | (has_output ? UV_WRITABLE : 0);
    if (events != connection->polled_events)
        uv_poll_start(&connection->poll, events, on_poll);
    connection->polled_events = events;
}

void connection_attend(struct connection *connection) {
    if (connection->state == CONNECTION_OPEN)
        serve(connection);
    if (connection->state == CONNECTION_OPEN)
        timeouts_arm(connection);
    else
        wind_down(connection);
    if (connection->state != CONNECTION_CLOSED) {
        watch(connection);
    } else if (connection->open_handles == 0 && connection->requests.alive == 0) {
        struct loop *loop = connection->loop;
        struct quotas *quotas = &connection->peer.user->quotas;
        quota_return(quotas, RESOURCE_UNREAD_RESULTS, connection->unread_bytes);
        quota_return(quotas, RESOURCE_CONNECTIONS, 1);
        LIST_REMOVE(connection, link);
        free(connection);
        loop_release(loop);
    }
}

/* Closes the remote connection that has gone longest without a `hello`, if need be the newcomer.
 * Otherwise anyone could lock out the clients that have the key, just by connecting. */
static void displace_one(struct connection *newcomer) {
    struct connection *oldest = newcomer;
    for (struct connection *each = newcomer; each; each = LIST_NEXT(each, link))
        if (!each->peer.is_local && !each->has_greeted && each->state != CONNECTION_CLOSED)
            oldest = each;
    if (oldest->state == CONNECTION_OPEN)
        connection_refuse(oldest, 0,
                          &(struct error){ERROR_BUSY, "there are too many connections "
                                                      "(user-connections, max-connections)"});
    see_off(oldest);
    if (oldest != newcomer)
        connection_attend(oldest);
    newcomer->loop->surplus--;
}

static void on_arrival(struct letter *letter) {
    struct connection *connection = CONTAINER_OF(letter, struct connection, arrival);
    struct loop *loop = connection->loop;
    LIST_INSERT_HEAD(&loop->connections, connection, link);
    uv_timer_init(&loop->uv, &connection->timer);
    connection->timer.data = connection;
    connection->timeouts.opened_at = uv_now(&loop->uv);
    connection->open_handles = 1;
    if (uv_poll_init_socket(&loop->uv, &connection->poll, connection->channel.socket) == 0) {
        connection->poll.data = connection;
        connection->open_handles++;
    } else {
        close_socket(connection);
    }
    if (connection->is_surplus)
        displace_one(connection);
    connection_attend(connection);
}

struct connection *connection_new(struct loop *loop, int socket, struct peer peer) {
    struct connection *connection = malloc(sizeof *connection);
    if (!connection)
        return NULL;
    memset(connection, 0, offsetof(struct connection, inbox.buffer));
    connection->loop = loop;
    connection->peer = peer;
    connection->arrival.open = on_arrival;
    if (!channel_init(&connection->channel, socket, &peer, loop->tls)) {
        free(connection);
        return NULL;
    }
    outbox_init(&connection->outbox);
    customer_init(&connection->customer, loop->scheduler);
    request_table_init(&connection->requests);
    return connection;
}
