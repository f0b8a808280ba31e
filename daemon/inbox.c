#include "daemon/inbox.h"

#include <inttypes.h>
#include <string.h>

#include "daemon/dispatch.h"
#include "daemon/run.h"

/* After this much, the loop's other connections get their turn. */
#define BYTES_PER_TURN (512 * KIB)

enum step {
    STEP_AGAIN,
    STEP_WAIT,
    STEP_STALLED,
    STEP_GONE
};

struct visit {
    struct connection *connection;
    uint64_t allowance;
};

static enum step read_some(struct visit *visit, void *into, size_t size, size_t *moved) {
    if (visit->allowance == 0)
        return STEP_WAIT;
    struct connection *connection = visit->connection;
    ssize_t outcome = channel_read(&connection->channel, into, size);
    if (outcome == CHANNEL_DENIED)
        connection_refuse(
            connection, 0,
            &(struct error){ERROR_DENIED,
                            "this address needs TLS with the daemon's key (key-file)"});
    if (outcome <= 0)
        return outcome == CHANNEL_CLOSED ? STEP_GONE : STEP_WAIT;
    *moved = (size_t)outcome;
    connection->timeouts.heard_at = uv_now(&connection->loop->uv);
    /* A short read has emptied the socket, so another would only cost a call. */
    visit->allowance -= *moved < size ? visit->allowance : min_u64(visit->allowance, *moved);
    return STEP_AGAIN;
}

static enum step refill(struct visit *visit) {
    struct inbox *inbox = &visit->connection->inbox;
    memmove(inbox->buffer, inbox->buffer + inbox->start, inbox->end - inbox->start);
    inbox->end -= inbox->start;
    inbox->start = 0;
    size_t moved = 0;
    enum step step = read_some(visit, inbox->buffer + inbox->end, INBOX_BYTES - inbox->end, &moved);
    inbox->end += moved;
    return step;
}

static bool check_size(const struct connection *connection, struct frame_prefix prefix,
                       struct error *error) {
    uint64_t limit = connection->loop->config->max_frame;
    return prefix.payload_size <= limit ||
           FAIL(error, ERROR_TOO_LARGE,
                "a payload of %" PRIu32 " bytes exceeds the limit of %" PRIu64 " (max-frame)",
                prefix.payload_size, limit);
}

static enum step take_header(struct visit *visit) {
    struct connection *connection = visit->connection;
    struct inbox *inbox = &connection->inbox;
    const uint8_t *bytes = inbox->buffer + inbox->start;
    size_t buffered = inbox->end - inbox->start;
    struct frame_prefix prefix;
    struct error error;
    if (buffered == 0 && connection->channel.fd_count > 0) {
        error_set(&error, ERROR_MALFORMED, "a descriptor came that no frame's 'fds' announced");
        connection_refuse(connection, 0, &error);
        return STEP_WAIT;
    }
    if (buffered < sizeof prefix)
        return refill(visit);
    if (!frame_read_prefix(bytes, &prefix, &error) || !check_size(connection, prefix, &error)) {
        connection_refuse(connection, 0, &error);
        return STEP_WAIT;
    }
    if (buffered < sizeof prefix + prefix.header_size)
        return refill(visit);
    if (outbox_room(&connection->outbox) == 0)
        return STEP_STALLED;
    inbox->start += sizeof prefix + prefix.header_size;
    inbox->is_in_payload = true;
    inbox->payload_left = prefix.payload_size;
    inbox->payload_for = dispatch(connection, bytes + sizeof prefix, prefix);
    return STEP_AGAIN;
}

static enum step take_payload(struct visit *visit) {
    struct inbox *inbox = &visit->connection->inbox;
    struct run *run = run_find(visit->connection, inbox->payload_for);
    if (inbox->payload_left == 0) {
        inbox->is_in_payload = false;
        if (run)
            run_end_payload(run);
        return STEP_AGAIN;
    }
    struct iovec room = {NULL, inbox->payload_left};
    if (run && !run_payload_room(run, inbox->payload_left, &room))
        return run_find(visit->connection, inbox->payload_for) ? STEP_STALLED : STEP_AGAIN;

    size_t moved = min_u64(room.iov_len, inbox->end - inbox->start);
    enum step step = STEP_AGAIN;
    if (moved == 0 && (!run || room.iov_len < INBOX_BYTES / 2))
        return refill(visit);
    if (moved == 0) {
        step = read_some(visit, room.iov_base, room.iov_len, &moved);
    } else {
        if (run)
            memcpy(room.iov_base, inbox->buffer + inbox->start, moved);
        inbox->start += moved;
    }
    inbox->payload_left -= moved;
    if (run && moved)
        run_take_payload(run, moved);
    return step;
}

bool inbox_receive(struct connection *connection) {
    struct visit visit = {connection, BYTES_PER_TURN};
    connection->inbox.has_had_its_job = false;
    if (connection->inbox.is_stalled)
        connection->timeouts.heard_at = uv_now(&connection->loop->uv);
    enum step step = STEP_AGAIN;
    while (step == STEP_AGAIN && connection->state == CONNECTION_OPEN)
        step = connection->inbox.is_in_payload ? take_payload(&visit) : take_header(&visit);
    connection->inbox.is_stalled = step == STEP_STALLED;
    return step != STEP_GONE;
}

bool inbox_discard(struct connection *connection) {
    return channel_read(&connection->channel, connection->inbox.buffer, INBOX_BYTES) >= 0;
}
