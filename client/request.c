/* The life of a request, whatever its op. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "client/client.h"

const struct error request_cancelled = {ERROR_CANCELLED, "the job was cancelled"};

bool request_copy_descriptor(int fd, int *copy, struct error *error) {
    *copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    return *copy >= 0 || FAIL(error, errno == EBADF ? ERROR_BAD_INPUT : ERROR_NO_MEMORY,
                              "cannot pass descriptor %d: %s", fd, strerror(errno));
}

static bool check_possible(const gpuchunk_client *client, const struct message *message,
                           struct error *error) {
    if (client_is_inherited(client)) {
        *error = client_inherited;
        return false;
    }
    return !client->link.is_tcp || (!message->fds && message->op != OP_ATTACH) ||
           FAIL(error, ERROR_DENIED, "files and buffers need a Unix socket, not TCP");
}

gpuchunk_job *request_create(gpuchunk_client *client, const struct message *message, int fd,
                             struct error *error) {
    if (!check_possible(client, message, error))
        return NULL;
    gpuchunk_job *job = malloc(sizeof *job);
    if (!job) {
        (void)FAIL_NO_MEMORY(error);
        return NULL;
    }
    *job = (gpuchunk_job){.client = client, .request = *message, .fd = -1};
    if (message->fds && !request_copy_descriptor(fd, &job->fd, error)) {
        free(job);
        return NULL;
    }
    return job;
}

static void close_descriptor(gpuchunk_job *job) {
    if (job->fd >= 0)
        close(job->fd);
    job->fd = -1;
}

void request_destroy(gpuchunk_job *job) {
    if (!job)
        return;
    close_descriptor(job);
    stretch_done(&job->collector.stretch);
    array_recycle(&job->packed_offsets, SPARE_OFFSETS);
    array_free(&job->answers);
    free(job);
}

void request_submit(gpuchunk_job *job) {
    if (job->request.id == 0)
        job->request.id = ++job->client->last_id;
    job->expiry = job->request.deadline_ms ? clock_after(job->request.deadline_ms) : NEVER;
    ring_offer(job);
    for (size_t i = 0; i < USE_LIMIT; i++)
        if (job->buffers[i])
            job->buffers[i]->holders++;
    backlog_admit(job);
}

static bool is_done(const void *job) {
    return ((const gpuchunk_job *)job)->done;
}

bool request_call(gpuchunk_job *job, struct error *error) {
    client_lock(job->client);
    request_submit(job);
    if (job->in_flight)
        client_expect_reply(job->client);
    client_wait(job->client, is_done, job, FOREVER);
    client_unlock(job->client);
    if (job->error.code)
        *error = job->error;
    return !job->error.code;
}

void request_launch(gpuchunk_job *job) {
    gpuchunk_client *client = job->client;
    struct error error;
    /* A `hello` stands for opening the client, which is done once it could be sent. */
    if (job->request.op == OP_HELLO) {
        request_end(job, NULL);
    } else if (!outbox_check_tables(job, &error)) {
        request_end(job, &error);
    } else {
        LIST_INSERT_HEAD(&client->in_flight[job->request.id % ID_BUCKETS], job, id_link);
        job->in_flight = true;
        outbox_queue(job);
        if (client->session.requests++ == 0)
            client->session.quiet_since = clock_now();
    }
}

void request_recall(gpuchunk_job *job) {
    if (!job->in_flight)
        return;
    LIST_REMOVE(job, id_link);
    job->in_flight = false;
    job->client->session.requests--;
    outbox_withdraw(job);
    ring_recall(job);
}

gpuchunk_job *request_lookup(gpuchunk_client *client, uint64_t id) {
    gpuchunk_job *job;
    LIST_FOREACH (job, &client->in_flight[id % ID_BUCKETS], id_link)
        if (job->request.id == id)
            break;
    return job;
}

void request_for_each_in_flight(gpuchunk_client *client,
                                void (*visit)(gpuchunk_job *job, const struct error *error),
                                const struct error *error) {
    for (size_t i = 0; i < ID_BUCKETS; i++)
        for (gpuchunk_job *job = LIST_FIRST(&client->in_flight[i]), *next; job; job = next) {
            next = LIST_NEXT(job, id_link);
            visit(job, error);
        }
}

void request_announce(gpuchunk_job *job) {
    if (job->is_public && !job->abandoned && !job->in_news) {
        TAILQ_INSERT_TAIL(&job->client->news, job, news_link);
        job->in_news = true;
    }
    client_wake(job->client);
}

void request_clear_news(gpuchunk_job *job) {
    if (job->in_news)
        TAILQ_REMOVE(&job->client->news, job, news_link);
    job->in_news = false;
}

void request_end(gpuchunk_job *job, const struct error *error) {
    request_recall(job);
    backlog_remove(job);
    close_descriptor(job);
    for (size_t i = 0; i < USE_LIMIT; i++)
        if (job->buffers[i])
            buffer_release(job->buffers[i]);
    if (job->client->ring.job == job)
        job->client->ring.job = NULL;
    job->done = true;
    if (error)
        job->error = *error;
    if (job->abandoned)
        request_destroy(job);
    else
        request_announce(job);
}
