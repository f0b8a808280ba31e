/* A connection's life: dialling when a request needs one, judging its silence, and its end. */
#include <inttypes.h>
#include <poll.h>

#include "client/client.h"
#include "protocol/util.h"

bool session_takes_requests(const gpuchunk_client *client) {
    return client->session.is_greeted && !client->session.is_draining;
}

short session_events(const gpuchunk_client *client) {
    return link_events(&client->link, !outbox_is_empty(&client->outbox));
}

static bool has_drained(const struct session *session) {
    return session->is_draining && session->requests == 0;
}

static uint64_t end_of_patience(const gpuchunk_client *client) {
    const struct session *session = &client->session;
    bool is_owed = session->is_greeted ? session->requests > 0 : client->link.state != LINK_DOWN;
    return is_owed ? session->quiet_since + client->timeout_ms * MILLISECOND : NEVER;
}

uint64_t session_due(const gpuchunk_client *client) {
    if (client->link.secure.may_have_more || client->ring.fetches.size > 0 ||
        has_drained(&client->session))
        return AT_ONCE;
    return min_u64(client->backlog_due, end_of_patience(client));
}

void session_hang_up(gpuchunk_client *client) {
    notifier_forget_socket(&client->notifier);
    link_hang_up(&client->link);
    outbox_drop_frame(&client->outbox);
    inbox_clear(&client->inbox);
    client->session = (struct session){.number = client->session.number + 1,
                                       .requests = client->session.requests};
    client->backlog_due = AT_ONCE;
}

/* A frozen daemon may wake, and write a job's cuts before it finds its client gone. */
static void desert(gpuchunk_job *job, const struct error *error) {
    if (job->begun && job->buffers[USE_OUTPUT]) {
        job->buffers[USE_OUTPUT]->is_unsafe = true;
        job->is_committed = true;
    }
    backlog_retry(job, error);
}

void session_end(gpuchunk_client *client, const struct error *error, bool is_mutual) {
    bool was_connecting = client->link.state == LINK_CONNECTING;
    bool was_draining = client->session.is_draining;
    session_hang_up(client);
    if (was_connecting && route_skip_peer(&client->link.route))
        return;
    route_reset(&client->link.route);
    if (!was_draining)
        backlog_disappoint(client, NULL, error);
    request_for_each_in_flight(client, is_mutual ? backlog_retry : desert, error);
}

static void come_up(gpuchunk_client *client, bool (*step)(struct link *, struct error *)) {
    struct error error;
    enum link_state before = client->link.state;
    if (!step(&client->link, &error)) {
        session_end(client, &error, true);
        return;
    }
    if (client->link.state != before)
        client->session.quiet_since = clock_now();
    if (client->link.state == LINK_UP)
        outbox_send_hello(client);
}

static void exchange(gpuchunk_client *client, short events) {
    if (client->link.state == LINK_UP) {
        if ((events & ~POLLOUT) || client->link.secure.may_have_more)
            inbox_read(client);
        if (events & POLLOUT)
            outbox_resume(client);
        ring_fill(client);
    } else if (client->link.state != LINK_DOWN && events) {
        come_up(client, link_proceed);
    }
}

/* This thread may have been kept from running since it polled, so the socket has the last word. */
static void judge_silence(gpuchunk_client *client) {
    struct pollfd socket = {client->link.socket, session_events(client), 0};
    if (poll(&socket, 1, 0) < 0)
        return;
    exchange(client, socket.revents);
    if (end_of_patience(client) > clock_now())
        return;
    const struct route *route = &client->link.route;
    struct error error;
    error_set(&error, ERROR_TIMED_OUT, "the %s%s has been silent for %" PRIu32 " ms",
              route->kind == ROUTE_PRIVATE ? "private daemon" : "daemon at ",
              route->kind == ROUTE_PRIVATE ? "" : route->name, client->timeout_ms);
    session_end(client, &error, false);
}

void session_serve(gpuchunk_client *client, short events) {
    exchange(client, events);
    if (has_drained(&client->session))
        session_end(client, &(struct error){ERROR_DRAINING, "the daemon is stopping"}, true);
    if (session_due(client) == NEVER)
        return;
    uint64_t now = clock_now();
    if (end_of_patience(client) <= now)
        judge_silence(client);
    if (client->backlog_due <= now && backlog_review(client) && client->link.state == LINK_DOWN)
        come_up(client, link_dial);
}
