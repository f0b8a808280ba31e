/* Waiting. With no thread of the library's own, one of the waiting callers leads: it sleeps on the
 * socket, and reads and writes for all. It always reads, so it cannot deadlock with the daemon. */
#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <time.h>

#include "client/client.h"

enum {
    MILLISECOND = 1000 * 1000,
    SECOND = 1000 * MILLISECOND,
};

static int64_t now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (int64_t)time.tv_sec * SECOND + time.tv_nsec;
}

static void begin_leading(gpuchunk_client *client) {
    client->has_leader = true;
    client_unlock(client);
}

static void end_leading(gpuchunk_client *client) {
    client_lock(client);
    client->has_leader = false;
    pthread_cond_broadcast(&client->changed);
}

static void lead(gpuchunk_client *client, int timeout_ms) {
    struct pollfd watched[] = {
        {client->link.socket, outbox_is_empty(&client->outbox) ? POLLIN : POLLIN | POLLOUT, 0},
        {client->leader_alarm, POLLIN, 0},
    };
    begin_leading(client);
    (void)poll(watched, 2, timeout_ms);
    end_leading(client);
    if (watched[1].revents)
        (void)eventfd_read(client->leader_alarm, &(eventfd_t){0});
    if (watched[0].revents & ~POLLOUT)
        inbox_read(client);
    if (watched[0].revents & POLLOUT)
        outbox_send(client);
}

static void follow(gpuchunk_client *client, int timeout_ms, int64_t deadline) {
    if (timeout_ms < 0)
        pthread_cond_wait(&client->changed, &client->lock);
    else
        pthread_cond_clockwait(&client->changed, &client->lock, CLOCK_MONOTONIC,
                               &(struct timespec){deadline / SECOND, deadline % SECOND});
}

void client_wait(gpuchunk_client *client, bool (*holds)(const void *subject), const void *subject,
                 int timeout_ms) {
    int64_t deadline = timeout_ms > 0 ? now() + (int64_t)timeout_ms * MILLISECOND : 0;
    while (!holds(subject) && !client->error.code) {
        if (client->has_leader)
            follow(client, timeout_ms, deadline);
        else
            lead(client, timeout_ms);
        if (timeout_ms >= 0) {
            int64_t left = deadline - now();
            if (left <= 0)
                return;
            timeout_ms = (int)((left + MILLISECOND - 1) / MILLISECOND);
        }
    }
}

void client_expect_reply(gpuchunk_client *client) {
    struct inbox *inbox = &client->inbox;
    if (client->has_leader || inbox->job || !outbox_is_empty(&client->outbox))
        return;
    begin_leading(client);
    ssize_t size =
        recv(client->link.socket, inbox->bytes + inbox->size, INBOX_SIZE - inbox->size, 0);
    ssize_t outcome = size < 0 ? -errno : size;
    end_leading(client);
    inbox_accept(client, outcome);
}

void client_wake(gpuchunk_client *client) {
    pthread_cond_broadcast(&client->changed);
    if (client->has_leader)
        (void)eventfd_write(client->leader_alarm, 1);
}
