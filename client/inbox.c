/* Reads the daemon's frames, and hands each to its request. */
#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "client/client.h"
#include "client/result.h"
#include "protocol/util.h"

static bool accept_hello(gpuchunk_client *client, const struct message *hello,
                         struct error *error) {
    if (hello->version != PROTOCOL_VERSION)
        return FAIL(error, ERROR_VERSION,
                    "the daemon speaks version %" PRIu64 " of the protocol, not %d", hello->version,
                    PROTOCOL_VERSION);
    client->session.is_greeted = true;
    client->outbox.payload_limit = hello->max_frame;
    backlog_hasten(client);
    return true;
}

/* To a caller that starts jobs, `busy` is back-pressure. And only its own freeing would make room
 * for a buffer. */
static bool is_for_the_caller(const gpuchunk_job *job, const struct error *error) {
    return error->code == ERROR_BUSY && (job->is_public || job->request.op == OP_ATTACH);
}

static bool accept_done(gpuchunk_job *job, const struct message *done, struct error *error) {
    const struct error *failure = done->error.code ? &done->error : NULL;
    if (!failure && !collector_check_complete(&job->collector, error))
        return false;
    job->device = done->device;
    /* The GPU that failed under this job may be back when its daemon has restarted. */
    struct error absence;
    if (done->error.code == ERROR_NO_DEVICE && job->has_lost_device) {
        error_set(&absence, ERROR_DEVICE_FAILED, "the GPU failed during the job: %.200s",
                  done->error.message);
        failure = &absence;
    }
    if (done->error.code == ERROR_DRAINING && job->client->retry_limit > 0)
        job->client->session.is_draining = true;
    if (job->request.op == OP_ATTACH)
        buffer_note_answer(job->buffers[USE_INPUT], failure);
    if (failure && error_is_retryable(failure->code) && !is_for_the_caller(job, failure))
        backlog_retry(job, failure);
    else
        request_end(job, failure);
    return true;
}

/* The daemon times out a caller that has stayed away from a half-sent frame. That is no silence of
 * its own. */
static bool accept_farewell(struct inbox *inbox, const struct error *reason, struct error *error) {
    inbox->has_farewell = true;
    if (reason->code == ERROR_TIMED_OUT)
        return FAIL(error, ERROR_DISCONNECTED, "lost the daemon: %.200s", reason->message);
    *error = *reason;
    return false;
}

static bool begin_piece(struct inbox *inbox, gpuchunk_job *job, uint32_t payload_size,
                        struct error *error) {
    if (!collector_begin_piece(&job->collector, &inbox->piece, payload_size, error))
        return false;
    inbox->job = job;
    inbox->cuts_left = job->collector.arriving;
    inbox->head_left = payload_size - inbox->cuts_left;
    inbox->head.size = 0;
    return array_reserve(&inbox->head, inbox->head_left) || FAIL_NO_MEMORY(error);
}

static bool end_piece(struct inbox *inbox, struct error *error) {
    gpuchunk_job *job = inbox->job;
    inbox->job = NULL;
    if (!collector_end_piece(&job->collector, &inbox->piece, &inbox->head, error))
        return false;
    if (job->abandoned)
        gpuchunk_result_free(result_take(&job->collector, NULL));
    request_announce(job);
    return true;
}

static bool accept_header(gpuchunk_client *client, const uint8_t *header,
                          struct frame_prefix prefix, struct error *error) {
    struct message *message = &client->inbox.piece;
    if (!message_decode_reply(header, prefix.header_size, message, error))
        return false;
    if (message->op != OP_PIECE && prefix.payload_size > 0)
        return FAIL(error, ERROR_MALFORMED, "the daemon sent a payload where none belongs");
    if (message->op == OP_HELLO)
        return accept_hello(client, message, error);
    if (message->op == OP_ALIVE)
        return true;
    if (message->id == 0 && message->error.code)
        return accept_farewell(&client->inbox, &message->error, error);
    gpuchunk_job *job = request_lookup(client, message->id);
    if (!job)
        return FAIL(error, ERROR_MALFORMED, "the daemon answered a request that was not made");
    switch (message->op) {
    case OP_FETCH:
        return ring_accept_fetch(job, message, error);
    case OP_PIECE:
        return begin_piece(&client->inbox, job, prefix.payload_size, error);
    case OP_ITEM_FAILED:
        request_announce(job);
        return collector_add_failure(&job->collector, message, error);
    case OP_DONE:
        return accept_done(job, message, error);
    default:
        return array_append(&job->answers, message, sizeof *message) || FAIL_NO_MEMORY(error);
    }
}

/* Gives a part of the payload its share of `size` bytes, and returns that share. With no `bytes`,
 * they were read into place. */
static size_t fill(struct array *part, uint64_t *left, const uint8_t *bytes, size_t size) {
    size = min_u64(size, *left);
    if (bytes && size > 0)
        memcpy((char *)part->data + part->size, bytes, size);
    part->size += size;
    *left -= size;
    return size;
}

static size_t fill_payload(struct inbox *inbox, const uint8_t *bytes, size_t size) {
    size_t used = fill(&inbox->head, &inbox->head_left, bytes, size);
    return used + fill(&inbox->job->collector.stretch.cuts, &inbox->cuts_left,
                       bytes ? bytes + used : NULL, size - used);
}

static bool parse(gpuchunk_client *client, struct error *error) {
    struct inbox *inbox = &client->inbox;
    size_t at = 0;
    for (;;) {
        if (inbox->job) {
            at += fill_payload(inbox, inbox->bytes + at, inbox->size - at);
            if (inbox->head_left + inbox->cuts_left > 0)
                break;
            if (!end_piece(inbox, error))
                return false;
        }
        struct frame_prefix prefix;
        if (inbox->size - at < sizeof prefix)
            break;
        if (!frame_read_prefix(inbox->bytes + at, &prefix, error))
            return client->session.is_greeted
                       ? false
                       : FAIL(error, ERROR_MALFORMED, "what answered is not a gpuchunk daemon");
        if (inbox->size - at < sizeof prefix + prefix.header_size)
            break;
        if (!accept_header(client, inbox->bytes + at + sizeof prefix, prefix, error))
            return false;
        at += sizeof prefix + prefix.header_size;
    }
    inbox->size -= at;
    memmove(inbox->bytes, inbox->bytes + at, inbox->size);
    return true;
}

static void describe_loss(const gpuchunk_client *client, int failure, struct error *error) {
    const struct link *link = &client->link;
    if (failure == 0 && link->send_failure != EPIPE)
        failure = link->send_failure;
    const char *cause = failure ? strerror(failure) : "it closed the connection";
    if (client->session.is_greeted)
        error_set(error, ERROR_DISCONNECTED, "lost the daemon: %s", cause);
    else if (link->route.kind == ROUTE_PRIVATE)
        error_set(error, ERROR_UNREACHABLE, "the private daemon did not answer: %s", cause);
    else
        error_set(error, ERROR_DISCONNECTED, "%s did not answer: %s", link->route.name, cause);
}

void inbox_accept(gpuchunk_client *client, ssize_t outcome) {
    struct inbox *inbox = &client->inbox;
    struct error error;
    if (outcome == -EAGAIN || outcome == -EINTR)
        return;
    if (outcome <= 0) {
        describe_loss(client, (int)-outcome, &error);
        session_end(client, &error, true);
        return;
    }
    client->session.quiet_since = clock_now();
    size_t size = (size_t)outcome;
    inbox->size += size - (inbox->job ? fill_payload(inbox, NULL, size) : 0);
    if (!parse(client, &error))
        session_end(client, &error, inbox->has_farewell);
}

void inbox_read(gpuchunk_client *client) {
    struct inbox *inbox = &client->inbox;
    struct iovec parts[] = {{0}, {0}, {inbox->bytes + inbox->size, INBOX_SIZE - inbox->size}};
    if (inbox->job) {
        parts[0] = (struct iovec){array_end(&inbox->head), inbox->head_left};
        parts[1] = (struct iovec){array_end(&inbox->job->collector.stretch.cuts), inbox->cuts_left};
    }
    inbox_accept(client, link_receive(&client->link, parts, COUNT_OF(parts)));
}

void inbox_clear(struct inbox *inbox) {
    inbox->job = NULL;
    inbox->size = 0;
    inbox->has_farewell = false;
}
