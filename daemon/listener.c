#include "daemon/listener.h"

#include <errno.h>
#include <libgen.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

#include "daemon/log.h"

#define SOCKET_FLAGS (SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC)
enum {
    ACCEPTS_PER_TURN = 64,
    PAUSE_MILLISECONDS = 100
};

static bool is_stale(const struct sockaddr_un *address) {
    struct stat status;
    if (lstat(address->sun_path, &status) != 0 || !S_ISSOCK(status.st_mode))
        return false;
    int probe = socket(AF_UNIX, SOCKET_FLAGS, 0);
    if (probe < 0)
        return false;
    bool is_refused = connect(probe, (const struct sockaddr *)address, sizeof *address) != 0 &&
                      errno == ECONNREFUSED;
    close(probe);
    return is_refused;
}

static bool open_socket(struct listener *listener, const struct sockaddr *address, socklen_t size,
                        struct error *error) {
    listener->socket = socket(address->sa_family, SOCKET_FLAGS, 0);
    if (listener->socket >= 0 &&
        setsockopt(listener->socket, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
        bind(listener->socket, address, size) == 0 && listen(listener->socket, SOMAXCONN) == 0)
        return true;
    error_set(error, ERROR_IO, "cannot listen on %.160s: %s", listener->name, strerror(errno));
    if (listener->socket >= 0)
        close(listener->socket);
    return false;
}

static bool bind_unix(struct listener *listener, struct error *error) {
    const struct sockaddr_un *address = &listener->address.local;
    if (is_stale(address))
        (void)unlink(address->sun_path);
    return open_socket(listener, (const struct sockaddr *)address, sizeof *address, error);
}

static bool bind_tcp(struct listener *listener, struct error *error) {
    struct address *address = &listener->address;
    struct addrinfo hints = {.ai_flags = AI_PASSIVE, .ai_socktype = SOCK_STREAM};
    struct addrinfo *found = NULL;
    int status = getaddrinfo(address->host, address->port, &hints, &found);
    if (status != 0)
        return FAIL(error, ERROR_IO, "cannot listen on %.160s: %s", listener->name,
                    gai_strerror(status));
    bool ok = false;
    for (const struct addrinfo *each = found; each && !ok; each = each->ai_next)
        ok = open_socket(listener, each->ai_addr, each->ai_addrlen, error);
    freeaddrinfo(found);

    struct sockaddr_storage bound;
    socklen_t size = sizeof bound;
    char *port = strrchr(listener->name, ':') + 1;
    if (ok && getsockname(listener->socket, (struct sockaddr *)&bound, &size) == 0)
        (void)getnameinfo((struct sockaddr *)&bound, size, NULL, 0, port, sizeof address->port,
                          NI_NUMERICSERV);
    return ok;
}

bool listener_bind(struct listener *listener, const char *address, struct error *error) {
    *listener = (struct listener){0};
    char defaults[DEFAULT_ADDRESS_LIMIT][DEFAULT_ADDRESS_SIZE];
    (void)address_list_defaults(defaults);
    (void)snprintf(listener->name, sizeof listener->name, "%s", address ? address : defaults[0]);
    if (!address_parse(listener->name, &listener->address, error))
        return false;
    if (!address) {
        struct sockaddr_un copy = listener->address.local;
        (void)mkdir(dirname(copy.sun_path), 0755);
    }
    return listener->address.is_tcp ? bind_tcp(listener, error) : bind_unix(listener, error);
}

bool listener_inherit(struct listener *listener, int socket, struct error *error) {
    *listener = (struct listener){.socket = socket};
    struct sockaddr_storage address = {0};
    socklen_t size = sizeof address;
    if (sd_is_socket(socket, AF_UNSPEC, SOCK_STREAM, true) <= 0 ||
        getsockname(socket, (struct sockaddr *)&address, &size) != 0)
        return FAIL(error, ERROR_BAD_PARAMETER,
                    "descriptor %d from systemd is not a listening stream socket", socket);
    char host[INET6_ADDRSTRLEN] = "?";
    char port[NI_MAXSERV] = "?";
    if (address.ss_family == AF_UNIX) {
        (void)snprintf(listener->name, sizeof listener->name, "unix:%.108s",
                       ((struct sockaddr_un *)&address)->sun_path);
    } else {
        (void)getnameinfo((struct sockaddr *)&address, size, host, sizeof host, port, sizeof port,
                          NI_NUMERICHOST | NI_NUMERICSERV);
        (void)snprintf(listener->name, sizeof listener->name,
                       address.ss_family == AF_INET6 ? "tcp:[%s]:%s" : "tcp:%s:%s", host, port);
    }
    return true;
}

static void on_ready(uv_poll_t *poll, int status, int events);

static void on_pause_over(uv_timer_t *timer) {
    struct listener *listener = timer->data;
    uv_poll_start(&listener->poll, UV_READABLE, on_ready);
}

static void on_ready(uv_poll_t *poll, int status, int events) {
    (void)status, (void)events;
    struct listener *listener = poll->data;
    for (int i = 0; i < ACCEPTS_PER_TURN; i++) {
        int client = accept4(listener->socket, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
        if (client >= 0) {
            listener->is_starved = false;
            listener->on_client(listener->context, client);
            continue;
        }
        /* The socket stays readable while there is no descriptor to accept with. */
        if (errno == EMFILE || errno == ENFILE || errno == ENOBUFS || errno == ENOMEM) {
            if (!listener->is_starved)
                log_client_warning("clients of %s must wait: %s", listener->name, strerror(errno));
            listener->is_starved = true;
            uv_poll_stop(poll);
            uv_timer_start(&listener->pause, on_pause_over, PAUSE_MILLISECONDS, 0);
        }
        return;
    }
}

void listener_start(struct listener *listener, uv_loop_t *loop) {
    uv_poll_init_socket(loop, &listener->poll, listener->socket);
    uv_timer_init(loop, &listener->pause);
    listener->poll.data = listener->pause.data = listener;
    uv_poll_start(&listener->poll, UV_READABLE, on_ready);
}

void listener_close(struct listener *listener) {
    if (listener->poll.data) {
        uv_close((uv_handle_t *)&listener->poll, NULL);
        uv_close((uv_handle_t *)&listener->pause, NULL);
    }
    if (listener->address.local.sun_family == AF_UNIX)
        (void)unlink(listener->address.local.sun_path);
    close(listener->socket);
}
