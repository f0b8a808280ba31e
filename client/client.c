#include "client/client.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "client/report.h"
#include "protocol/util.h"

enum {
    LEAST_TIMEOUT_MS = 100,
    DEFAULT_RETRIES = 8,
};

/* Cheaper to compare than a process id. */
static unsigned forks;

const struct error client_inherited = {ERROR_BAD_PARAMETER,
                                       "a forked child must open a client of its own"};

const char *gpuchunk_version(void) {
    return GPUCHUNK_VERSION;
}

void client_lock(gpuchunk_client *client) {
    pthread_mutex_lock(&client->lock);
}

void client_set_alarms(gpuchunk_client *client) {
    uint64_t due = session_due(client);
    if (client->has_leader && due < client->leader_wakes_at) {
        client->leader_wakes_at = AT_ONCE;
        client_wake(client);
    }
    notifier_update(&client->notifier, client->link.socket, session_events(client),
                    TAILQ_EMPTY(&client->news) ? due : AT_ONCE);
}

void client_unlock(gpuchunk_client *client) {
    client_set_alarms(client);
    pthread_mutex_unlock(&client->lock);
}

static void count_fork(void) {
    forks++;
}

static void count_forks(void) {
    (void)pthread_atfork(NULL, NULL, count_fork);
}

bool client_is_inherited(const gpuchunk_client *client) {
    return client->forks != forks;
}

static bool check_settings(const gpuchunk_client_settings *settings, struct error *error) {
    for (size_t i = 0; i < COUNT_OF(settings->reserved); i++)
        if (settings->reserved[i])
            return FAIL(error, ERROR_BAD_PARAMETER, "the settings' reserved fields must be zero");
    if (settings->timeout_ms > 0 && settings->timeout_ms < LEAST_TIMEOUT_MS)
        return FAIL(error, ERROR_BAD_PARAMETER, "a time-out must be at least %d ms, not %" PRIu32,
                    LEAST_TIMEOUT_MS, settings->timeout_ms);
    return settings->retries >= GPUCHUNK_NO_RETRIES ||
           FAIL(error, ERROR_BAD_PARAMETER, "there cannot be %" PRId32 " retries",
                settings->retries);
}

static void init(gpuchunk_client *client, const gpuchunk_client_settings *settings) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, count_forks);
    client->forks = forks;
    client->timeout_ms = settings->timeout_ms ? settings->timeout_ms : DEFAULT_TIMEOUT_MS;
    client->retry_limit = settings->retries ? settings->retries : DEFAULT_RETRIES;
    client->leader_alarm = -1;
    client->session.number = 1;
    pthread_mutex_init(&client->lock, NULL);
    pthread_cond_init(&client->changed, NULL);
    TAILQ_INIT(&client->backlog);
    TAILQ_INIT(&client->news);
    TAILQ_INIT(&client->outbox.queue);
}

static bool connect_first(gpuchunk_client *client, struct error *error) {
    client->leader_alarm = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (client->leader_alarm < 0)
        return FAIL(error, ERROR_UNREACHABLE, "cannot set up a connection: %s", strerror(errno));
    gpuchunk_job *hello = request_create(client, &(struct message){.op = OP_HELLO}, -1, error);
    bool ok = hello && request_call(hello, error);
    request_destroy(hello);
    return ok;
}

int gpuchunk_client_open_with(const gpuchunk_client_settings *settings, gpuchunk_client **client) {
    if (!settings || !client)
        return REPORT_NULL();
    struct error error;
    if (!check_settings(settings, &error))
        return report_error(&error);
    gpuchunk_client *opened = calloc(1, sizeof *opened);
    if (!opened)
        return report_no_memory();
    init(opened, settings);
    if (!link_init(&opened->link, settings->address, settings->key_file, &error) ||
        !connect_first(opened, &error)) {
        gpuchunk_client_close(opened);
        return report_error(&error);
    }
    *client = opened;
    return 0;
}

int gpuchunk_client_open(const char *address, gpuchunk_client **client) {
    return client
               ? gpuchunk_client_open_with(&(gpuchunk_client_settings){.address = address}, client)
               : REPORT_NULL();
}

int gpuchunk_key_generate(const char *path) {
    if (!path)
        return REPORT_NULL();
    struct error error;
    return tls_key_generate(path, &error) ? 0 : report_error(&error);
}

static void close_descriptors(gpuchunk_client *client) {
    notifier_close(&client->notifier);
    if (client->leader_alarm >= 0)
        close(client->leader_alarm);
    if (client->link.socket >= 0)
        close(client->link.socket);
}

void gpuchunk_client_close(gpuchunk_client *client) {
    if (!client)
        return;
    /* Another thread may have been changing the client at the fork, so its memory is left. */
    if (client_is_inherited(client)) {
        gpuchunk_buffer_free(client->ring.buffer);
        close_descriptors(client);
        return;
    }
    session_hang_up(client);
    request_for_each_in_flight(client, request_end, NULL);
    gpuchunk_buffer_free(client->ring.buffer);
    array_free(&client->ring.fetches);
    close_descriptors(client);
    link_done(&client->link, client->timeout_ms);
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
    if (client_is_inherited(client))
        return report_error(&client_inherited);
    client_lock(client);
    struct error error;
    bool ok = client->notifier.is_open || notifier_open(&client->notifier, &error);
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
    if (client_is_inherited(client))
        return report_error(&client_inherited);
    client_lock(client);
    client_wait(client, has_news, client, timeout_ms);
    int status = has_news(client);
    if (status) {
        *job = TAILQ_FIRST(&client->news);
        request_clear_news(*job);
    }
    client_unlock(client);
    return status;
}
