/* Waiting. With no thread of the library's own, one of the waiting callers leads: it sleeps on the
 * socket, and reads and writes for all. It always reads, so it cannot deadlock with the daemon. */
#include <poll.h>
#include <sys/eventfd.h>

#include "client/client.h"
#include "protocol/util.h"

/* The alarm is rung for work that falls due before `wakes_at`. */
static void begin_leading(gpuchunk_client *client, uint64_t wakes_at) {
    client->has_leader = true;
    client->leader_wakes_at = wakes_at;
    client_unlock(client);
}

static void end_leading(gpuchunk_client *client) {
    client_lock(client);
    client->has_leader = false;
    pthread_cond_broadcast(&client->changed);
}

static int milliseconds_until(uint64_t time) {
    if (time == NEVER)
        return FOREVER;
    uint64_t now = clock_now();
    return time <= now ? 0 : (int)min_u64(divide_up(time - now, MILLISECOND), INT32_MAX);
}

static void lead(gpuchunk_client *client, uint64_t deadline) {
    struct pollfd watched[] = {
        {client->link.socket, session_events(client), 0},
        {client->leader_alarm, POLLIN, 0},
    };
    uint64_t wakes_at = min_u64(deadline, session_due(client));
    begin_leading(client, wakes_at);
    (void)poll(watched, COUNT_OF(watched), milliseconds_until(wakes_at));
    end_leading(client);
    if (watched[1].revents)
        (void)eventfd_read(client->leader_alarm, &(eventfd_t){0});
    session_serve(client, watched[0].revents);
}

static void look_host_up(gpuchunk_client *client) {
    begin_leading(client, AT_ONCE);
    route_refresh(&client->link.route);
    end_leading(client);
}

static void follow(gpuchunk_client *client, uint64_t deadline) {
    struct timespec until = clock_timespec(deadline);
    client_set_alarms(client);
    if (deadline == NEVER)
        pthread_cond_wait(&client->changed, &client->lock);
    else
        pthread_cond_clockwait(&client->changed, &client->lock, CLOCK_MONOTONIC, &until);
}

void client_wait(gpuchunk_client *client, bool (*holds)(const void *subject), const void *subject,
                 int timeout_ms) {
    uint64_t deadline = timeout_ms < 0 ? NEVER : clock_after((uint64_t)timeout_ms);
    while (!holds(subject)) {
        if (client->has_leader)
            follow(client, deadline);
        else if (client->link.route.is_stale && timeout_ms != 0)
            look_host_up(client);
        else
            lead(client, deadline);
        if (milliseconds_until(deadline) == 0)
            return;
    }
}

void client_expect_reply(gpuchunk_client *client) {
    struct inbox *inbox = &client->inbox;
    if (client->has_leader || client->link.key || inbox->job || !outbox_is_empty(&client->outbox))
        return;
    /* The alarm cannot wake this read, so it may keep other threads waiting for its length. */
    begin_leading(client, AT_ONCE);
    ssize_t outcome =
        link_receive_soon(&client->link, inbox->bytes + inbox->size, INBOX_SIZE - inbox->size);
    end_leading(client);
    inbox_accept(client, outcome);
}

void client_wake(gpuchunk_client *client) {
    pthread_cond_broadcast(&client->changed);
    if (client->has_leader)
        (void)eventfd_write(client->leader_alarm, 1);
}
