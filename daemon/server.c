#include "daemon/server.h"

#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

#include "daemon/listener.h"
#include "daemon/log.h"
#include "daemon/loop.h"
#include "daemon/monitor/http.h"
#include "daemon/upkeep.h"
#include "daemon/watch.h"

enum {
    LOOP_LIMIT = 8,
    /* After the drain, how long a blocked read or a hung GPU may delay the exit. */
    GRACE_SECONDS = 3,
    /* What systemd is asked to allow beyond the drain. */
    MARGIN_MILLISECONDS = 10000,
};

static const int stop_signals[] = {SIGTERM, SIGINT};

struct server {
    const struct config *config;
    SSL_CTX *tls;
    struct pool pool;
    struct scheduler scheduler;
    struct users users;
    struct monitor monitor;
    struct http http;
    struct upkeep upkeep;
    struct watch watch;

    uv_loop_t uv;
    struct mailbox mailbox;
    struct listener listeners[2 * LISTENER_LIMIT]; /* inherited, and its own */
    int listener_count;
    struct loop loops[LOOP_LIMIT];
    int loop_count, running_loops;
    uv_signal_t signals[COUNT_OF(stop_signals)];
    uv_timer_t drain_timer;
};

/* The handler of SIGALRM needs to find it. */
static struct server the_server;

static bool adopt(struct server *server, int socket, struct peer peer, struct error *error) {
    struct loop *idlest = &server->loops[0];
    for (int i = 1; i < server->loop_count; i++)
        if (server->loops[i].load < idlest->load)
            idlest = &server->loops[i];
    return loop_adopt(idlest, socket, peer, error);
}

static void turn_away(struct server *server, int socket, const struct peer *peer,
                      const struct error *error) {
    server->monitor.refusals[error->code]++;
    log_client_warning("turned away %s: %s", peer->name, error->message);
    if (server->tls && !peer->is_local)
        return;
    uint8_t frame[MESSAGE_ENCODED_LIMIT];
    struct message done = {.op = OP_DONE, .device = PLACE_AUTO, .error = *error};
    (void)send(socket, frame, message_encode(&done, 0, frame), MSG_DONTWAIT);
}

static void on_client(void *context, int socket) {
    struct server *server = context;
    struct peer peer;
    struct error error;
    if (peer_identify(&server->users, socket, &peer, &error)) {
        if (adopt(server, socket, peer, &error))
            return;
        turn_away(server, socket, &peer, &error);
    }
    close(socket);
}

static void close_listeners(struct server *server) {
    while (server->listener_count > 0)
        listener_close(&server->listeners[--server->listener_count]);
}

static void exit_now(int signal) {
    (void)signal;
    static const char line[] = "gpuchunkd: exiting although a read or a GPU is still blocked\n";
    (void)!write(STDERR_FILENO, line, sizeof line - 1);
    _exit(the_server.monitor.has_faulted ? EXIT_FAILURE : EXIT_SUCCESS);
}

static void limit_the_wait(void) {
    (void)signal(SIGALRM, exit_now);
    alarm(GRACE_SECONDS);
}

static void on_drain_timeout(uv_timer_t *timer) {
    struct server *server = timer->data;
    log_line(LOG_WARNING, "failing the requests that are left");
    for (int i = 0; i < server->loop_count; i++)
        loop_abort(&server->loops[i]);
    limit_the_wait();
}

/* A private daemon's environment is its client's, and so is any service that it names. */
static void notify(const struct server *server, const char *state) {
    if (!server->config->private_fd)
        (void)sd_notify(0, state);
}

static void drain(struct server *server) {
    server->monitor.is_draining = true;
    uv_timer_start(&server->drain_timer, on_drain_timeout, server->config->drain_timeout_ms, 0);
    close_listeners(server);
    for (int i = 0; i < server->loop_count; i++)
        loop_drain(&server->loops[i]);
    notify(server, "STOPPING=1");
    /* The unit's own time-out knows nothing of drain-timeout. */
    char extension[48];
    (void)snprintf(extension, sizeof extension, "EXTEND_TIMEOUT_USEC=%" PRIu64,
                   (min_u64(server->config->drain_timeout_ms, UINT32_MAX) + MARGIN_MILLISECONDS) *
                       1000);
    notify(server, extension);
    log_line(LOG_INFO, "draining");
}

/* A second signal ends the drain early. */
static void on_signal(uv_signal_t *handle, int number) {
    (void)number;
    struct server *server = handle->data;
    if (server->monitor.is_draining)
        uv_timer_start(&server->drain_timer, on_drain_timeout, 0, 0);
    else
        drain(server);
}

/* Nothing would restart a private daemon, so it goes on with the devices that are left. */
static void on_fault(struct watch *watch) {
    struct server *server = CONTAINER_OF(watch, struct server, watch);
    if (server->monitor.is_draining || server->config->private_fd)
        return;
    server->monitor.has_faulted = true;
    log_line(LOG_ERR, "a GPU has failed in a way that only a restart mends");
    drain(server);
}

static void on_farewell(struct letter *letter) {
    struct loop *loop = CONTAINER_OF(letter, struct loop, farewell);
    struct server *server = CONTAINER_OF(loop->farewell_to, struct server, mailbox);
    loop_join(loop);
    if (--server->running_loops == 0)
        uv_stop(&server->uv);
}

static bool start_loops(struct server *server, struct error *error) {
    const struct config *config = server->config;
    int wanted = config->private_fd ? 1 : (int)min_u64(LOOP_LIMIT, max_u64(2, config->threads / 2));
    for (; server->loop_count < wanted; server->loop_count++) {
        struct loop *loop = &server->loops[server->loop_count];
        *loop = (struct loop){.config = config,
                              .scheduler = &server->scheduler,
                              .monitor = &server->monitor,
                              .tls = server->tls,
                              .farewell_to = &server->mailbox,
                              .farewell.open = on_farewell};
        if (!loop_init(loop, error) || !loop_start(loop, error))
            return false;
    }
    server->running_loops = wanted;
    return true;
}

static bool open_listeners(struct server *server, struct error *error) {
    const struct config *config = server->config;
    if (config->private_fd)
        return true;
    int inherited = sd_listen_fds(true);
    if (inherited < 0 || inherited > LISTENER_LIMIT)
        return FAIL(error, ERROR_BAD_PARAMETER, "cannot take the sockets that systemd passes");
    for (int i = 0; i == 0 || i < inherited + config->listen.count; i++) {
        struct listener *listener = &server->listeners[i];
        if (i < inherited ? !listener_inherit(listener, SD_LISTEN_FDS_START + i, error)
                          : !listener_bind(listener, config->listen.texts[i - inherited], error))
            return false;
        server->listener_count++;
        listener->on_client = on_client;
        listener->context = server;
        if (!config_allows(config, listener->name, error))
            return false;
    }
    return true;
}

static bool adopt_private_client(struct server *server, struct error *error) {
    int socket = (int)server->config->private_fd;
    struct peer peer;
    if (!peer_identify(&server->users, socket, &peer, error))
        return FAIL(error, ERROR_BAD_PARAMETER, "the descriptor for --private is not a socket");
    return adopt(server, socket, peer, error);
}

static bool start(struct server *server, struct error *error) {
    int status = uv_loop_init(&server->uv);
    if (status != 0 || (status = mailbox_init(&server->mailbox, &server->uv)) != 0)
        return FAIL(error, ERROR_INTERNAL, "cannot start a loop: %s", uv_strerror(status));
    uv_timer_init(&server->uv, &server->drain_timer);
    server->drain_timer.data = server;
    for (size_t i = 0; i < COUNT_OF(stop_signals); i++) {
        uv_signal_init(&server->uv, &server->signals[i]);
        server->signals[i].data = server;
        uv_signal_start(&server->signals[i], on_signal, stop_signals[i]);
    }
    const char *metrics = server->config->metrics;
    if (!open_listeners(server, error) ||
        (metrics && !http_start(&server->http, metrics, &server->monitor, &server->uv, error)) ||
        !start_loops(server, error))
        return false;
    upkeep_start(&server->upkeep, &server->uv, &server->pool, server->config->idle_release_ms);
    server->watch = (struct watch){.monitor = &server->monitor,
                                   .loops = server->loops,
                                   .loop_count = server->loop_count,
                                   .hang_timeout_ms = server->config->hang_timeout_ms,
                                   .on_fault = on_fault};
    if (!server->config->private_fd)
        pool_probe(&server->pool);
    watch_start(&server->watch, &server->uv, !server->config->private_fd);
    if (server->config->private_fd)
        return adopt_private_client(server, error);
    for (int i = 0; i < server->listener_count; i++) {
        listener_start(&server->listeners[i], &server->uv);
        log_line(LOG_INFO, "listening on %s", server->listeners[i].name);
    }
    notify(server, "READY=1");
    return true;
}

static void finish(struct server *server) {
    limit_the_wait();
    http_stop(&server->http);
    upkeep_stop(&server->upkeep);
    users_done(&server->users);
    scheduler_done(&server->scheduler);
    pool_done(&server->pool);
    alarm(0);
}

static void log_device_news(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    log_with_list(LOG_NOTICE, format, arguments);
    va_end(arguments);
}

bool server_run(const struct config *config, SSL_CTX *tls, const struct driver *gpu_driver,
                struct error *error) {
    struct server *server = &the_server;
    server->config = config;
    server->tls = tls;
    struct pool_options options = {
        .driver = gpu_driver,
        .devices = config->devices,
        .min_device_memory = config->min_device_memory,
        .tile_bytes = config->tile_size,
        .threads = (int)config->threads,
        .use_all_gpus = config->use_all_gpus,
        .log = log_device_news,
    };
    if (!pool_init(&server->pool, &options, error))
        return false;
    scheduler_init(&server->scheduler, &server->pool);
    users_init(&server->users, config);
    server->monitor.scheduler = &server->scheduler;
    server->monitor.total = &server->users.total;
    server->monitor.started_at = device_clock();
    if (!start(server, error)) {
        close_listeners(server);
        return false;
    }
    uv_run(&server->uv, UV_RUN_DEFAULT);
    finish(server);
    return !server->monitor.has_faulted ||
           FAIL(error, ERROR_DEVICE_FAILED, "exiting after a GPU fault");
}
