#include "daemon/timeouts.h"

#include "daemon/run.h"

#define NEVER UINT64_MAX
enum {
    LEAST_HEARTBEAT_MILLISECONDS = 10
};

static uint64_t after(uint64_t time, uint64_t span) {
    return time + min_u64(span, NEVER - time);
}

/* A job that expects more input may pause for as long as it likes, so where in its bytes it does is
 * its own affair. Its client may well be blocked on a pipe. */
static bool awaits_rest_of_frame(const struct connection *connection) {
    const struct inbox *inbox = &connection->inbox;
    if (inbox->is_stalled)
        return false;
    if (!inbox->is_in_payload)
        return inbox->end > inbox->start;
    const struct run *run = run_find(connection, inbox->payload_for);
    return !(run && run->input.has_more);
}

static uint64_t expulsion_time(const struct connection *connection) {
    const struct config *config = connection->loop->config;
    if (config->private_fd)
        return NEVER;
    if (!connection->has_greeted)
        return after(connection->timeouts.opened_at, config->handshake_timeout_ms);
    return awaits_rest_of_frame(connection)
               ? after(connection->timeouts.heard_at, config->frame_timeout_ms)
               : NEVER;
}

static uint64_t heartbeat_time(const struct timeouts *timeouts) {
    return timeouts->quiet_since && timeouts->heartbeat_ms
               ? after(timeouts->quiet_since,
                       max_u64(timeouts->heartbeat_ms, LEAST_HEARTBEAT_MILLISECONDS))
               : NEVER;
}

/* Without systemd nothing restarts a daemon whose worker is stuck. Silence frees its clients. */
static void beat(struct connection *connection) {
    if (connection->loop->monitor->is_stuck && runs_await_workers(connection))
        connection->timeouts.quiet_since = 0;
    else
        connection_send(connection, &(struct message){.op = OP_ALIVE}, NULL, 0);
}

static void on_timer(uv_timer_t *timer) {
    struct connection *connection = timer->data;
    uint64_t now = uv_now(timer->loop);
    connection->timeouts.armed_for = 0;
    /* It may be the daemon that was held up. */
    connection_receive(connection);
    if (connection->state == CONNECTION_OPEN && now >= expulsion_time(connection)) {
        struct error error;
        error_set(&error, ERROR_TIMED_OUT, "%s",
                  connection->has_greeted ? "a frame stayed half-sent for too long (frame-timeout)"
                                          : "no 'hello' came in time (handshake-timeout)");
        connection_refuse(connection, 0, &error);
    }
    if (now >= heartbeat_time(&connection->timeouts))
        beat(connection);
    connection_attend(connection);
}

void timeouts_arm(struct connection *connection) {
    struct timeouts *timeouts = &connection->timeouts;
    uint64_t now = uv_now(&connection->loop->uv);
    if (connection->requests.unanswered == 0 || connection->outbox.bytes > 0)
        timeouts->quiet_since = 0;
    else if (!timeouts->quiet_since)
        timeouts->quiet_since = now;
    uint64_t due = min_u64(expulsion_time(connection), heartbeat_time(timeouts));
    if (connection->channel.may_hold_bytes && !connection->inbox.is_stalled)
        due = now;
    /* A timer that starts itself again with no delay would never let the loop poll. */
    due = max_u64(due, now + 1);
    if (due == NEVER || (timeouts->armed_for && timeouts->armed_for <= due))
        return;
    timeouts->armed_for = due;
    uv_timer_start(&connection->timer, on_timer, due - now, 0);
}
