#include "client/client.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include "client/report.h"

enum {
    /* How long client_expect_reply, which the alarm cannot wake, may keep other threads waiting. */
    BRIEF_READ_MICROSECONDS = 2000,
    /* A Unix socket's default holds too little to keep both ends copying at once. */
    LOCAL_SEND_BUFFER = 1 << 20,
};

const char *gpuchunk_version(void) {
    return GPUCHUNK_VERSION;
}

void client_lock(gpuchunk_client *client) {
    pthread_mutex_lock(&client->lock);
}

void client_unlock(gpuchunk_client *client) {
    notifier_update(&client->notifier, !TAILQ_EMPTY(&client->news),
                    !outbox_is_empty(&client->outbox));
    pthread_mutex_unlock(&client->lock);
}

static void end_requests(gpuchunk_client *client) {
    for (size_t i = 0; i < ID_BUCKETS; i++) {
        gpuchunk_job *next;
        for (gpuchunk_job *job = LIST_FIRST(&client->unfinished[i]); job; job = next) {
            next = LIST_NEXT(job, id_link);
            request_end(job, &client->error);
        }
    }
    outbox_drop_frame(&client->outbox);
    client->inbox.job = NULL;
}

void client_fail(gpuchunk_client *client, const struct error *error) {
    if (client->error.code)
        return;
    client->error = *error;
    (void)shutdown(client->link.socket, SHUT_RDWR);
    end_requests(client);
    client_wake(client);
}

static bool is_greeted(const void *client) {
    return ((const gpuchunk_client *)client)->greeted;
}

static bool set_up(gpuchunk_client *client, struct error *error) {
    int socket = client->link.socket;
    struct timeval brief = {.tv_usec = BRIEF_READ_MICROSECONDS};
    client->leader_alarm = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (client->leader_alarm < 0 ||
        setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &brief, sizeof brief) != 0)
        return FAIL(error, ERROR_UNREACHABLE, "cannot set up a connection: %s", strerror(errno));
    if (!client->link.is_tcp)
        (void)setsockopt(socket, SOL_SOCKET, SO_SNDBUF, &(int){LOCAL_SEND_BUFFER}, sizeof(int));

    client_lock(client);
    outbox_send_hello(client);
    client_wait(client, is_greeted, client, ANSWER_TIMEOUT_SECONDS * 1000);
    client_unlock(client);
    *error = client->error;
    if (client->greeted)
        return true;
    if (error->code == ERROR_NONE || error->code == ERROR_DISCONNECTED)
        error_set(error, ERROR_UNREACHABLE, "the %s did not answer",
                  client->link.daemon ? "private daemon" : "daemon");
    return false;
}

int gpuchunk_client_open(const char *address, gpuchunk_client **client) {
    if (!client)
        return REPORT_NULL();
    gpuchunk_client *opened = calloc(1, sizeof *opened);
    if (!opened)
        return report_no_memory();
    struct error error;
    if (!link_dial(&opened->link, address, &error)) {
        free(opened);
        return report_error(&error);
    }
    pthread_mutex_init(&opened->lock, NULL);
    pthread_cond_init(&opened->changed, NULL);
    TAILQ_INIT(&opened->news);
    TAILQ_INIT(&opened->outbox.queue);
    opened->outbox.fd = -1;
    if (!set_up(opened, &error)) {
        gpuchunk_client_close(opened);
        return report_error(&error);
    }
    *client = opened;
    return 0;
}

int gpuchunk_client_open_with(const gpuchunk_client_settings *settings, gpuchunk_client **client) {
    if (!settings)
        return REPORT_NULL();
    if (settings->key_file || settings->timeout_ms || settings->retries > 0)
        return report_misuse(__func__, "keys, time-outs and retries are not supported yet");
    return gpuchunk_client_open(settings->address, client);
}

int gpuchunk_key_generate(const char *path) {
    return path ? report_misuse(__func__, "keys are not supported yet") : REPORT_NULL();
}

void gpuchunk_client_close(gpuchunk_client *client) {
    if (!client)
        return;
    end_requests(client);
    notifier_close(&client->notifier);
    if (client->leader_alarm >= 0)
        close(client->leader_alarm);
    link_close(&client->link);
    pthread_cond_destroy(&client->changed);
    pthread_mutex_destroy(&client->lock);
    array_free(&client->inbox.head);
    array_drop_spares();
    free(client);
}

bool gpuchunk_client_is_local(const gpuchunk_client *client) {
    return client && !client->link.is_tcp;
}

int gpuchunk_client_fd(gpuchunk_client *client) {
    if (!client)
        return REPORT_NULL();
    struct error error;
    client_lock(client);
    bool ok =
        client->notifier.is_open || notifier_open(&client->notifier, client->link.socket, &error);
    int fd = client->notifier.epoll;
    client_unlock(client);
    return ok ? fd : report_error(&error);
}

static bool has_news(const void *client) {
    return !TAILQ_EMPTY(&((const gpuchunk_client *)client)->news);
}

int gpuchunk_client_next(gpuchunk_client *client, int timeout_ms, gpuchunk_job **job) {
    if (!client || !job)
        return REPORT_NULL();
    client_lock(client);
    client_wait(client, has_news, client, timeout_ms);
    int status = has_news(client);
    if (status) {
        *job = TAILQ_FIRST(&client->news);
        request_clear_news(*job);
    } else if (client->error.code) {
        status = report_error(&client->error);
    }
    client_unlock(client);
    return status;
}
