/* Requests that wait for a connection, for their buffers to be attached, or for another try. */
#include <unistd.h>

#include "client/client.h"
#include "protocol/util.h"

#define FIRST_PAUSE (25 * MILLISECOND)
enum {
    DOUBLINGS = 7
};

static const struct error expired = {ERROR_DEADLINE,
                                     "the deadline passed while the job waited for the daemon"};

static void keep(gpuchunk_job *job, uint64_t not_before) {
    gpuchunk_client *client = job->client;
    if (!job->in_backlog)
        TAILQ_INSERT_TAIL(&client->backlog, job, backlog_link);
    job->in_backlog = true;
    job->not_before = not_before;
    client->backlog_due = min_u64(client->backlog_due, min_u64(not_before, job->expiry));
}

void backlog_remove(gpuchunk_job *job) {
    if (job->in_backlog)
        TAILQ_REMOVE(&job->client->backlog, job, backlog_link);
    job->in_backlog = false;
}

static bool has_its_buffers(const gpuchunk_job *job) {
    for (size_t i = 0; job->request.op == OP_RUN && i < USE_LIMIT; i++)
        if (job->buffers[i] && !buffer_is_attached(job->buffers[i]))
            return false;
    return true;
}

static bool prepare_buffers(const gpuchunk_job *job, struct error *error) {
    for (size_t i = 0; job->request.op == OP_RUN && i < USE_LIMIT; i++)
        if (job->buffers[i] && !buffer_prepare(job->buffers[i], error)) {
            if (i != USE_RING)
                return false;
            ring_forgo(job->client);
        }
    return true;
}

/* A draining daemon still reports its status. */
void backlog_admit(gpuchunk_job *job) {
    const gpuchunk_client *client = job->client;
    if (job->request.op == OP_STATUS ? client->session.is_greeted
                                     : session_takes_requests(client) && has_its_buffers(job))
        request_launch(job);
    else
        keep(job, AT_ONCE);
}

/* Returns whether the job has left the backlog. */
static bool try_to_launch(gpuchunk_job *job, uint64_t now) {
    struct error error;
    if (!prepare_buffers(job, &error)) {
        request_end(job, &error);
        return true;
    }
    if (!has_its_buffers(job))
        return false;
    if (job->expiry != NEVER)
        job->request.deadline_ms = divide_up(job->expiry - now, MILLISECOND);
    backlog_remove(job);
    request_launch(job);
    return true;
}

bool backlog_review(gpuchunk_client *client) {
    uint64_t now = clock_now();
    bool is_open = session_takes_requests(client);
    bool is_wanted = false;
    client->backlog_due = NEVER;
    for (gpuchunk_job *job = TAILQ_FIRST(&client->backlog), *next; job; job = next) {
        next = TAILQ_NEXT(job, backlog_link);
        if (job->expiry <= now) {
            request_end(job, &expired);
        } else if (job->not_before > now) {
            keep(job, job->not_before);
        } else if (!is_open || !try_to_launch(job, now)) {
            is_wanted |= !is_open;
            client->backlog_due = min_u64(client->backlog_due, job->expiry);
        }
    }
    return is_wanted;
}

void backlog_hasten(gpuchunk_client *client) {
    gpuchunk_job *job;
    TAILQ_FOREACH (job, &client->backlog, backlog_link)
        keep(job, AT_ONCE);
}

/* Opening a client waits out a daemon that turned it away, but not one that is absent or silent. */
static bool is_worth_opening_again(const gpuchunk_client *client, enum error_code code) {
    return client->link.route.kind != ROUTE_PRIVATE && code != ERROR_UNREACHABLE &&
           code != ERROR_TIMED_OUT;
}

static bool may_retry(const gpuchunk_job *job, enum error_code code) {
    if (!error_is_retryable(code) || job->abandoned || job->is_committed ||
        job->retries >= job->client->retry_limit)
        return false;
    if (job->request.op == OP_HELLO)
        return is_worth_opening_again(job->client, code);
    /* Each time-out is a long wait already. */
    return code != ERROR_TIMED_OUT || !job->has_timed_out;
}

/* Processes differ by up to a quarter, so that a daemon's clients do not all return together. One
 * client's requests do, and so share a connection's tries. */
static uint64_t time_of_retry(int retries) {
    uint64_t pause = FIRST_PAUSE << min_u64((uint64_t)retries, DOUBLINGS);
    pause += pause * ((uint64_t)getpid() % 16) / 64;
    return round_up(clock_now() + pause, FIRST_PAUSE);
}

static void start_over(gpuchunk_job *job) {
    request_recall(job);
    request_clear_news(job);
    collector_restart(&job->collector);
    job->answers.size = 0;
    if (job->begun && !job->is_stream)
        job->upload = job->whole_upload;
    job->begun = false;
}

void backlog_retry(gpuchunk_job *job, const struct error *error) {
    if (job->cancelled) {
        request_end(job, &request_cancelled);
    } else if (may_retry(job, error->code)) {
        start_over(job);
        job->has_timed_out |= error->code == ERROR_TIMED_OUT;
        job->has_lost_device |= error->code == ERROR_DEVICE_FAILED;
        keep(job, time_of_retry(job->retries++));
    } else {
        request_end(job, error);
    }
}

static bool uses(const gpuchunk_job *job, const gpuchunk_buffer *buffer) {
    for (size_t i = 0; i < USE_LIMIT; i++)
        if (job->buffers[i] == buffer)
            return true;
    return false;
}

void backlog_disappoint(gpuchunk_client *client, const gpuchunk_buffer *buffer,
                        const struct error *error) {
    uint64_t now = clock_now();
    for (gpuchunk_job *job = TAILQ_FIRST(&client->backlog), *next; job; job = next) {
        next = TAILQ_NEXT(job, backlog_link);
        if (job->not_before <= now && (!buffer || uses(job, buffer)))
            backlog_retry(job, error);
    }
}
