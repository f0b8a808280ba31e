/* Turns requests into frames, and sends them straight from the caller's memory. */
#include <inttypes.h>
#include <string.h>

#include "client/client.h"
#include "protocol/util.h"

/* The most input in one frame, and so the most that another request waits behind. */
#define FRAME_DATA_LIMIT (4 * MIB)
enum {
    HEARTBEATS_PER_TIMEOUT = 4
};

bool outbox_is_empty(const struct outbox *outbox) {
    return outbox->unsent == 0 && TAILQ_EMPTY(&outbox->queue);
}

static uint64_t size_of_tables(const struct upload *upload) {
    return upload->tables[0].iov_len + upload->tables[1].iov_len;
}

bool upload_is_empty(const struct upload *upload) {
    return size_of_tables(upload) == 0 && upload->flags.iov_len == 0 && upload->data.iov_len == 0;
}

bool outbox_needs_memory(const gpuchunk_job *job) {
    const struct outbox *outbox = &job->client->outbox;
    return !upload_is_empty(&job->upload) || (outbox->job == job && outbox->has_payload);
}

bool outbox_check_tables(const gpuchunk_job *job, struct error *error) {
    uint64_t size = size_of_tables(&job->upload);
    uint64_t limit = job->client->outbox.payload_limit;
    return size <= limit ||
           FAIL(error, ERROR_TOO_LARGE,
                "the tables of a batch of %" PRIu64 " items take %" PRIu64
                " bytes, and the daemon's limit on a frame is %" PRIu64 " (max-frame)",
                job->request.items, size, limit);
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

static void drop_payload(struct outbox *outbox) {
    memset(&outbox->parts[1], 0, sizeof outbox->parts - sizeof outbox->parts[0]);
    outbox->job = NULL;
}

void outbox_drop_frame(struct outbox *outbox) {
    outbox->fd_owner = NULL;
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
    outbox->has_payload = payload_size > 0;
}

static struct iovec take_front(struct iovec *bytes, size_t most) {
    struct iovec front = {bytes->iov_base, min_u64(bytes->iov_len, most)};
    if (front.iov_len > 0)
        *bytes =
            (struct iovec){(char *)front.iov_base + front.iov_len, bytes->iov_len - front.iov_len};
    return front;
}

/* Returns whether more is left for the socket. */
static bool take_payload(struct outbox *outbox, gpuchunk_job *job) {
    struct upload *upload = &job->upload;
    struct iovec *data = job->request.ring ? &(struct iovec){0} : &upload->data;
    uint64_t room = min_u64(FRAME_DATA_LIMIT, outbox->payload_limit - size_of_tables(upload));
    outbox->parts[1] = take_front(&upload->tables[0], SIZE_MAX);
    outbox->parts[2] = take_front(&upload->tables[1], SIZE_MAX);
    outbox->parts[3] = take_front(&upload->flags, room);
    outbox->parts[4] = take_front(data, room - outbox->parts[3].iov_len);
    return upload->flags.iov_len > 0 || data->iov_len > 0;
}

static void begin_next_frame(struct outbox *outbox) {
    gpuchunk_job *job = TAILQ_FIRST(&outbox->queue);
    dequeue(outbox, job);
    outbox->job = job;
    if (job->cancelled) {
        job->upload = (struct upload){0};
        begin_frame(outbox, &(struct message){.op = OP_CANCEL, .id = job->request.id});
        return;
    }
    if (job->filled) {
        begin_frame(outbox, &(struct message){
                                .op = OP_FILLED, .id = job->request.id, .count = job->filled});
        job->filled = 0;
        return;
    }

    if (!job->begun)
        job->whole_upload = job->upload;
    job->is_committed |= job->is_stream && !upload_is_empty(&job->upload);
    bool is_left = take_payload(outbox, job);
    if (is_left)
        enqueue(outbox, job);
    bool more = is_left || job->streaming;
    if (job->begun) {
        begin_frame(outbox, &(struct message){.op = OP_WRITE, .id = job->request.id, .more = more});
        return;
    }
    job->begun = true;
    outbox->fd_owner = job->fd >= 0 ? job : NULL;
    job->request.more = more;
    begin_frame(outbox, &job->request);
}

static ssize_t send_parts(struct outbox *outbox, struct link *link) {
    static uint8_t zeros[64 * KIB];
    if (!outbox->job && outbox->parts[0].iov_len == 0)
        outbox->parts[1] = (struct iovec){zeros, min_u64(outbox->unsent, sizeof zeros)};
    return link_send(link, outbox->parts, COUNT_OF(outbox->parts),
                     outbox->fd_owner ? outbox->fd_owner->fd : -1);
}

static void advance(struct outbox *outbox, size_t sent) {
    outbox->fd_owner = NULL;
    outbox->unsent -= sent;
    for (struct iovec *part = outbox->parts; sent > 0; part++)
        sent -= take_front(part, sent).iov_len;
}

static void end_frame(struct outbox *outbox) {
    gpuchunk_job *job = outbox->job;
    outbox->job = NULL;
    if (!job || !job->is_public || outbox_needs_memory(job))
        return;
    if (job->streaming)
        request_announce(job);
    else
        client_wake(job->client);
}

/* Returns whether any byte went. The amount is bounded, since a daemon that keeps up would
 * otherwise keep the lock held for a whole upload. */
static bool send_some(gpuchunk_client *client) {
    struct outbox *outbox = &client->outbox;
    uint64_t total = 0;
    while (total < FRAME_DATA_LIMIT && !outbox_is_empty(outbox)) {
        if (outbox->unsent == 0)
            begin_next_frame(outbox);
        ssize_t sent = send_parts(outbox, &client->link);
        if (sent < 0)
            break;
        total += (uint64_t)sent;
        advance(outbox, (size_t)sent);
        if (outbox->unsent == 0)
            end_frame(outbox);
        else if (!client->link.key)
            break; /* the socket is full */
    }
    return total > 0;
}

/* The daemon owes nothing for a request that it has not seen, so room for bytes that had to wait
 * counts as a sign of life. A frozen daemon gives only as many as its socket holds. */
void outbox_resume(gpuchunk_client *client) {
    if (send_some(client))
        client->session.quiet_since = clock_now();
}

void outbox_queue(gpuchunk_job *job) {
    gpuchunk_client *client = job->client;
    if (!job->in_flight)
        return;
    bool was_empty = outbox_is_empty(&client->outbox);
    enqueue(&client->outbox, job);
    if (!was_empty)
        outbox_resume(client);
    else
        (void)send_some(client);
    if (was_empty && !outbox_is_empty(&client->outbox))
        client_wake(client);
}

void outbox_release_memory(gpuchunk_job *job) {
    if (job->client->outbox.job == job)
        drop_payload(&job->client->outbox);
}

void outbox_withdraw(gpuchunk_job *job) {
    struct outbox *outbox = &job->client->outbox;
    dequeue(outbox, job);
    outbox_release_memory(job);
    if (outbox->fd_owner == job)
        outbox->fd_owner = NULL;
}

void outbox_send_hello(gpuchunk_client *client) {
    struct message hello = {.op = OP_HELLO,
                            .version = PROTOCOL_VERSION,
                            .heartbeat_ms = client->timeout_ms / HEARTBEATS_PER_TIMEOUT};
    begin_frame(&client->outbox, &hello);
    (void)send_some(client);
}
