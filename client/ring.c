/* Large input in the caller's memory is copied once, into shared memory, and not twice through the
 * socket. The daemon says which bytes it wants where, since only it knows how blocks overlap. */
#include <string.h>

#include "client/client.h"
#include "client/copy.h"
#include "protocol/util.h"

/* Enough for the longest overlap of any method. */
#define RING_BYTES (64 * MIB)
/* Below this, the fetch's round trip costs more than the second copy. */
#define LEAST_INPUT_BYTES (512 * KIB)
/* Making and pinning a ring takes about as long as sending this much. */
#define REPAYING_BYTES (128 * MIB)
/* The daemon works on one turn's blocks while the next are copied. */
#define TURN_BYTES (RING_BYTES / 2)

void ring_offer(gpuchunk_job *job) {
    gpuchunk_client *client = job->client;
    struct ring *ring = &client->ring;
    uint64_t size = job->upload.data.iov_len;
    if (size < LEAST_INPUT_BYTES || client->link.is_tcp || ring->job)
        return;
    ring->forgone += min_u64(size, REPAYING_BYTES - ring->forgone);
    if (ring->forgone < REPAYING_BYTES)
        return;
    if (!ring->buffer)
        ring->buffer = buffer_new_unattached(client, RING_BYTES);
    if (!ring->buffer)
        return;
    ring->job = job;
    job->buffers[USE_RING] = ring->buffer;
    job->request.ring = ring->buffer->region;
}

void ring_forgo(gpuchunk_client *client) {
    struct ring *ring = &client->ring;
    gpuchunk_job *job = ring->job;
    ring->forgone = 0;
    if (!job)
        return;
    buffer_release(ring->buffer);
    ring->job = NULL;
    job->buffers[USE_RING] = NULL;
    job->request.ring = 0;
    client->backlog_due = AT_ONCE;
}

void ring_recall(gpuchunk_job *job) {
    struct ring *ring = &job->client->ring;
    if (ring->job != job)
        return;
    ring->fetches.size = ring->asked_to = job->filled = 0;
}

/* Each fetch must go further than the last, or one could follow GPUCHUNK_SENT. */
bool ring_accept_fetch(gpuchunk_job *job, const struct message *fetch, struct error *error) {
    struct ring *ring = &job->client->ring;
    struct iovec input = job->whole_upload.data;
    if (ring->job != job || !range_is_within(fetch->start, fetch->size, input.iov_len) ||
        !range_is_within(fetch->offset, fetch->size, RING_BYTES) ||
        fetch->start + fetch->size <= ring->asked_to)
        return FAIL(error, ERROR_MALFORMED, "the daemon fetched input that it was not offered");
    ring->asked_to = fetch->start + fetch->size;
    struct copy copy = {(uint8_t *)ring->buffer->data + fetch->offset,
                        (const uint8_t *)input.iov_base + fetch->start, fetch->size};
    return array_append(&ring->fetches, &copy, sizeof copy) || FAIL_NO_MEMORY(error);
}

void ring_fill(gpuchunk_client *client) {
    struct ring *ring = &client->ring;
    gpuchunk_job *job = ring->job;
    /* A cancelled job's memory may be gone. */
    if (job && job->cancelled)
        ring->fetches.size = 0;
    if (!job || ring->fetches.size == 0)
        return;
    struct copy *copies = ring->fetches.data;
    size_t count = 0;
    for (uint64_t bytes = 0; bytes < TURN_BYTES && count < ring->fetches.size / sizeof *copies;)
        bytes += copies[count++].size;
    copy_all(copies, count);
    /* A file's mapping can be slow to read, which is no silence of the daemon's. */
    client->session.quiet_since = clock_now();

    struct iovec *unsent = &job->upload.data;
    size_t served =
        (size_t)(copies[count - 1].from - (uint8_t *)unsent->iov_base) + copies[count - 1].size;
    *unsent = (struct iovec){(uint8_t *)unsent->iov_base + served, unsent->iov_len - served};
    ring->fetches.size -= count * sizeof *copies;
    memmove(copies, copies + count, ring->fetches.size);
    job->filled += count;
    outbox_queue(job);
}
