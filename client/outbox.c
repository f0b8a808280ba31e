/* Turns requests into frames, and sends them straight from the caller's memory. */
#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "client/client.h"
#include "protocol/util.h"

/* The most input in one frame, and so the most that another request waits behind. */
#define FRAME_DATA_LIMIT (4 * MIB)

bool outbox_is_empty(const struct outbox *outbox) {
    return outbox->unsent == 0 && TAILQ_EMPTY(&outbox->queue);
}

bool outbox_holds(const gpuchunk_job *job) {
    return job->in_outbox || job->client->outbox.job == job;
}

static void enqueue(struct outbox *outbox, gpuchunk_job *job) {
    if (!job->in_outbox)
        TAILQ_INSERT_TAIL(&outbox->queue, job, outbox_link);
    job->in_outbox = true;
}

static void dequeue(struct outbox *outbox, gpuchunk_job *job) {
    if (job->in_outbox)
        TAILQ_REMOVE(&outbox->queue, job, outbox_link);
    job->in_outbox = false;
}

static void close_descriptor(struct outbox *outbox) {
    if (outbox->fd >= 0)
        close(outbox->fd);
    outbox->fd = -1;
}

static void drop_payload(struct outbox *outbox) {
    memset(&outbox->parts[1], 0, sizeof outbox->parts - sizeof outbox->parts[0]);
    outbox->job = NULL;
}

void outbox_drop_frame(struct outbox *outbox) {
    close_descriptor(outbox);
    drop_payload(outbox);
    outbox->unsent = 0;
}

/* The parts of the payload are already in place. */
static void begin_frame(struct outbox *outbox, const struct message *message) {
    size_t payload_size = 0;
    for (size_t i = 1; i < COUNT_OF(outbox->parts); i++)
        payload_size += outbox->parts[i].iov_len;
    size_t header_size = message_encode(message, (uint32_t)payload_size, outbox->header);
    outbox->parts[0] = (struct iovec){outbox->header, header_size};
    outbox->unsent = header_size + payload_size;
}

static struct iovec take_front(struct iovec *bytes, size_t most) {
    struct iovec front = {bytes->iov_base, min_u64(bytes->iov_len, most)};
    if (front.iov_len > 0)
        *bytes =
            (struct iovec){(char *)front.iov_base + front.iov_len, bytes->iov_len - front.iov_len};
    return front;
}

static void begin_next_frame(struct outbox *outbox) {
    gpuchunk_job *job = TAILQ_FIRST(&outbox->queue);
    struct upload *upload = &job->upload;
    dequeue(outbox, job);
    outbox->job = job;
    if (upload->cancelled) {
        begin_frame(outbox, &(struct message){.op = OP_CANCEL, .id = job->request.id});
        return;
    }

    outbox->parts[3] = take_front(&upload->flags, FRAME_DATA_LIMIT);
    outbox->parts[4] = take_front(&upload->data, FRAME_DATA_LIMIT - outbox->parts[3].iov_len);
    bool is_left = upload->flags.iov_len > 0 || upload->data.iov_len > 0;
    if (is_left)
        enqueue(outbox, job);
    bool more = is_left || upload->streaming;
    if (upload->begun) {
        begin_frame(outbox, &(struct message){.op = OP_WRITE, .id = job->request.id, .more = more});
        return;
    }
    upload->begun = true;
    memcpy(&outbox->parts[1], upload->tables, sizeof upload->tables);
    outbox->fd = upload->fd;
    upload->fd = -1;
    job->request.more = more;
    begin_frame(outbox, &job->request);
}

static ssize_t send_parts(struct outbox *outbox, int socket) {
    static uint8_t zeros[64 * KIB];
    if (!outbox->job && outbox->parts[0].iov_len == 0)
        outbox->parts[1] = (struct iovec){zeros, min_u64(outbox->unsent, sizeof zeros)};

    struct msghdr message = {.msg_iov = outbox->parts, .msg_iovlen = COUNT_OF(outbox->parts)};
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))] = {0};
    if (outbox->fd >= 0) {
        message.msg_control = control;
        message.msg_controllen = sizeof control;
        struct cmsghdr *rights = CMSG_FIRSTHDR(&message);
        rights->cmsg_level = SOL_SOCKET;
        rights->cmsg_type = SCM_RIGHTS;
        rights->cmsg_len = CMSG_LEN(sizeof(int));
        memcpy(CMSG_DATA(rights), &outbox->fd, sizeof(int));
    }
    return TEMP_FAILURE_RETRY(sendmsg(socket, &message, MSG_DONTWAIT | MSG_NOSIGNAL));
}

static void advance(struct outbox *outbox, size_t sent) {
    close_descriptor(outbox);
    outbox->unsent -= sent;
    for (struct iovec *part = outbox->parts; sent > 0; part++)
        sent -= take_front(part, sent).iov_len;
}

static void end_frame(struct outbox *outbox) {
    gpuchunk_job *job = outbox->job;
    outbox->job = NULL;
    if (!job || !job->is_public || job->in_outbox)
        return;
    if (job->upload.streaming)
        request_announce(job);
    else
        client_wake(job->client);
}

void outbox_send(gpuchunk_client *client) {
    struct outbox *outbox = &client->outbox;
    /* Bounded, since a daemon that keeps up would otherwise keep the lock held for a whole upload.
     */
    for (uint64_t total = 0; total < FRAME_DATA_LIMIT && !outbox_is_empty(outbox);) {
        if (outbox->unsent == 0)
            begin_next_frame(outbox);
        ssize_t sent = send_parts(outbox, client->link.socket);
        if (sent < 0) {
            /* A closed connection is left for the reader to find, after the daemon's last words. */
            if (errno != EAGAIN && errno != EPIPE) {
                struct error error;
                error_set(&error, ERROR_DISCONNECTED, "cannot send to the daemon: %s",
                          strerror(errno));
                client_fail(client, &error);
            }
            return;
        }
        advance(outbox, (size_t)sent);
        if (outbox->unsent > 0)
            return;
        end_frame(outbox);
        total += (uint64_t)sent;
    }
}

void outbox_queue(gpuchunk_job *job) {
    gpuchunk_client *client = job->client;
    bool was_empty = outbox_is_empty(&client->outbox);
    enqueue(&client->outbox, job);
    outbox_send(client);
    if (was_empty && !outbox_is_empty(&client->outbox))
        client_wake(client);
}

void outbox_release_memory(gpuchunk_job *job) {
    if (job->client->outbox.job == job)
        drop_payload(&job->client->outbox);
}

void outbox_withdraw(gpuchunk_job *job) {
    dequeue(&job->client->outbox, job);
    outbox_release_memory(job);
}

void outbox_send_hello(gpuchunk_client *client) {
    begin_frame(&client->outbox, &(struct message){.op = OP_HELLO, .version = PROTOCOL_VERSION});
    outbox_send(client);
}
