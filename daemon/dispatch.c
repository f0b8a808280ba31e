#include "daemon/dispatch.h"

#include <inttypes.h>

#include "daemon/query.h"
#include "daemon/region.h"
#include "daemon/run.h"

static bool greet(struct connection *connection, const struct message *message,
                  struct error *error) {
    if (connection->has_greeted)
        return FAIL(error, ERROR_MALFORMED, "'hello' came twice");
    if (message->op != OP_HELLO || message->version < PROTOCOL_VERSION)
        return FAIL(error, ERROR_VERSION,
                    "the first frame must be 'hello', with version %d or more", PROTOCOL_VERSION);
    connection->has_greeted = true;
    connection->timeouts.heartbeat_ms = message->heartbeat_ms;
    struct message hello = {.op = OP_HELLO,
                            .version = PROTOCOL_VERSION,
                            .max_frame = connection->loop->config->max_frame};
    connection_send(connection, &hello, NULL, 0);
    return true;
}

static bool check_descriptor(const struct connection *connection, const struct incoming *incoming,
                             bool has_arrived, struct error *error) {
    if (incoming->message.fds == 0)
        return true;
    if (!connection->peer.is_local)
        return FAIL(error, ERROR_DENIED, "descriptors cannot travel over TCP");
    if (incoming->message.fds > 1 || !has_arrived)
        return FAIL(error, ERROR_MALFORMED, "'fds' must be 1, and come with one descriptor");
    return incoming->fd >= 0 ||
           FAIL(error, ERROR_BUSY,
                "the daemon is out of descriptors (user-descriptors, max-descriptors)");
}

static bool start_request(struct connection *connection, struct incoming *incoming,
                          struct error *error) {
    if (incoming->message.op == OP_RUN)
        return run_start(connection, incoming, error);
    if (incoming->payload_size > 0)
        return FAIL(error, ERROR_MALFORMED, "only 'run' and 'write' take a payload");
    switch (incoming->message.op) {
    case OP_ATTACH:
        return region_attach(connection, incoming, error);
    case OP_DETACH:
        return region_detach(connection, &incoming->message, error);
    case OP_STATUS:
        query_status(connection, incoming->message.id);
        return true;
    default:
        return query_start(connection, &incoming->message, error);
    }
}

/* `write`, `filled` and `cancel` have no reply of their own: a fault in one fails its job. */
static void continue_request(struct connection *connection, const struct incoming *incoming,
                             struct error *error) {
    const struct message *message = &incoming->message;
    struct request *request = request_find(&connection->requests, message->id);
    if (!request)
        return;
    if (!error->code && message->op == OP_CANCEL)
        error_set(error, ERROR_CANCELLED, "the request was cancelled");
    if (error->code || !run_write(run_find(connection, message->id), incoming, error))
        request->kind->stop(request, error);
}

static uint64_t route(struct connection *connection, struct incoming *incoming, bool has_fd,
                      struct error *error) {
    const struct message *message = &incoming->message;
    uint64_t id = message->id;
    if (!connection->has_greeted || (!error->code && message->op == OP_HELLO)) {
        if (error->code || !greet(connection, message, error))
            connection_refuse(connection, 0, error);
        return 0;
    }
    if (id != 0 &&
        (message->op == OP_WRITE || message->op == OP_FILLED || message->op == OP_CANCEL)) {
        continue_request(connection, incoming, error);
        return id;
    }
    if (id == 0 && !error->code)
        error_set(error, ERROR_MALFORMED, "a request's id must not be 0");
    if (request_find(&connection->requests, id) || region_find(connection, id)) {
        error_set(error, ERROR_MALFORMED, "id %" PRIu64 " is in use", id);
        id = 0;
    }
    if (!error->code && check_descriptor(connection, incoming, has_fd, error) &&
        start_request(connection, incoming, error))
        return id;
    connection_refuse(connection, id, error);
    return 0;
}

uint64_t dispatch(struct connection *connection, const uint8_t *header,
                  struct frame_prefix prefix) {
    struct incoming incoming = {.payload_size = prefix.payload_size, .fd = -1};
    struct error error = {0};
    (void)message_decode_request(header, prefix.header_size, &incoming.message, &error);
    bool has_fd = incoming.message.fds > 0 && connection->channel.fd_count > 0;
    if (has_fd)
        incoming.fd = channel_claim_fd(&connection->channel);
    uint64_t id = route(connection, &incoming, has_fd, &error);
    user_close_descriptor(connection->peer.user, incoming.fd);
    return id;
}
