/* The life of a request, whatever its op. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "client/client.h"

gpuchunk_job *request_create(gpuchunk_client *client, const struct message *message, int fd,
                             struct error *error) {
    if (client->link.is_tcp && (message->fds || message->op == OP_ATTACH)) {
        error_set(error, ERROR_DENIED, "files and buffers need a Unix socket, not TCP");
        return NULL;
    }
    gpuchunk_job *job = malloc(sizeof *job);
    if (!job) {
        (void)FAIL_NO_MEMORY(error);
        return NULL;
    }
    *job = (gpuchunk_job){.client = client, .request = *message, .upload.fd = -1};
    if (message->fds && (job->upload.fd = fcntl(fd, F_DUPFD_CLOEXEC, 0)) < 0) {
        error_set(error, errno == EBADF ? ERROR_BAD_INPUT : ERROR_NO_MEMORY,
                  "cannot pass descriptor %d: %s", fd, strerror(errno));
        free(job);
        return NULL;
    }
    return job;
}

void request_destroy(gpuchunk_job *job) {
    if (!job)
        return;
    if (job->upload.fd >= 0)
        close(job->upload.fd);
    stretch_done(&job->collector.stretch);
    array_recycle(&job->packed_offsets, SPARE_OFFSETS);
    array_free(&job->answers);
    free(job);
}

bool request_submit(gpuchunk_job *job, struct error *error) {
    gpuchunk_client *client = job->client;
    if (client->error.code) {
        *error = client->error;
        return false;
    }
    job->request.id = ++client->last_id;
    LIST_INSERT_HEAD(&client->unfinished[job->request.id % ID_BUCKETS], job, id_link);
    outbox_queue(job);
    return true;
}

static bool is_done(const void *job) {
    return ((const gpuchunk_job *)job)->done;
}

bool request_call(gpuchunk_job *job, struct error *error) {
    client_lock(job->client);
    bool submitted = request_submit(job, error);
    if (submitted) {
        client_expect_reply(job->client);
        client_wait(job->client, is_done, job, FOREVER);
    }
    client_unlock(job->client);
    if (job->error.code)
        *error = job->error;
    return submitted && !job->error.code;
}

gpuchunk_job *request_lookup(gpuchunk_client *client, uint64_t id) {
    gpuchunk_job *job;
    LIST_FOREACH (job, &client->unfinished[id % ID_BUCKETS], id_link)
        if (job->request.id == id)
            break;
    return job;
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
    LIST_REMOVE(job, id_link);
    outbox_withdraw(job);
    job->done = true;
    if (error)
        job->error = *error;
    if (job->abandoned)
        request_destroy(job);
    else
        request_announce(job);
}
