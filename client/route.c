#include "client/route.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "client/private.h"

static bool resolve(struct route *route, struct error *error) {
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    struct addrinfo *peers;
    int status = getaddrinfo(route->address.host, route->address.port, &hints, &peers);
    if (status != 0)
        return FAIL(error, ERROR_UNREACHABLE, "cannot resolve %s: %s", route->name,
                    gai_strerror(status));
    if (route->peers)
        freeaddrinfo(route->peers);
    route->peers = peers;
    route->next_peer = NULL;
    return true;
}

void route_refresh(struct route *route) {
    route->is_stale = false;
    (void)resolve(route, &(struct error){0});
}

/* The process may be in another folder when it connects again. */
static void make_absolute(struct sockaddr_un *local) {
    struct sockaddr_un whole = {.sun_family = AF_UNIX};
    char folder[sizeof whole.sun_path];
    if (local->sun_path[0] != '/' && getcwd(folder, sizeof folder) &&
        snprintf(whole.sun_path, sizeof whole.sun_path, "%s/%s", folder, local->sun_path) <
            (int)sizeof whole.sun_path)
        *local = whole;
}

static bool set_address(struct route *route, const char *text, struct error *error) {
    if (!address_parse(text, &route->address, error))
        return false;
    route->kind = ROUTE_ADDRESS;
    *stpncpy(route->name, text, sizeof route->name - 1) = '\0';
    if (route->address.is_tcp)
        return resolve(route, error);
    make_absolute(&route->address.local);
    return true;
}

bool route_init(struct route *route, const char *text, struct error *error) {
    *route = (struct route){0};
    if (text)
        return set_address(route, text, error);
    text = secure_getenv("GPUCHUNK_ADDRESS");
    return !text || !*text || set_address(route, text, error);
}

void route_done(struct route *route, uint32_t patience_ms) {
    private_daemon_reap(&route->daemon, patience_ms);
    private_daemon_reap(&route->killed_daemon, 0);
    if (route->peers)
        freeaddrinfo(route->peers);
}

/* Returns a socket, or a negative errno value. */
static int connect_to(const struct sockaddr *peer, socklen_t size) {
    int fd = socket(peer->sa_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0)
        return -errno;
    if (connect(fd, peer, size) == 0 || errno == EINPROGRESS)
        return fd;
    int failure = errno;
    close(fd);
    return -failure;
}

static int connect_locally(const struct route *route) {
    return connect_to((const struct sockaddr *)&route->address.local, sizeof route->address.local);
}

bool route_skip_peer(struct route *route) {
    route->is_stale = !route->next_peer;
    return !route->is_stale;
}

static int connect_over_tcp(struct route *route) {
    int fd;
    do {
        const struct addrinfo *peer = route->next_peer ? route->next_peer : route->peers;
        route->next_peer = peer->ai_next;
        fd = connect_to(peer->ai_addr, peer->ai_addrlen);
    } while (fd < 0 && route_skip_peer(route));
    if (fd >= 0)
        (void)setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    return fd;
}

/* Settles the route. Returns what came of connecting, unless that route is a private daemon. */
static int search_defaults(struct route *route) {
    char texts[DEFAULT_ADDRESS_LIMIT][DEFAULT_ADDRESS_SIZE];
    for (int i = 0, count = address_list_defaults(texts); i < count; i++) {
        /* No socket can be at a path that is too long. */
        int fd =
            set_address(route, texts[i], &(struct error){0}) ? connect_locally(route) : -ENOENT;
        if (fd != -ENOENT && fd != -ENOTDIR && fd != -ECONNREFUSED)
            return fd;
    }
    route->kind = ROUTE_PRIVATE;
    return -ENOENT;
}

bool route_fail(const struct route *route, int failure, struct error *error) {
    if (failure == EAGAIN)
        return FAIL(error, ERROR_BUSY, "too many clients are waiting for %s", route->name);
    return FAIL(error, failure == EACCES ? ERROR_DENIED : ERROR_UNREACHABLE,
                "cannot connect to %s: %s", route->name, strerror(failure));
}

int route_connect(struct route *route, struct error *error) {
    int fd = -ENOENT;
    if (route->kind == ROUTE_UNKNOWN)
        fd = search_defaults(route);
    else if (route->kind == ROUTE_ADDRESS)
        fd = route->address.is_tcp ? connect_over_tcp(route) : connect_locally(route);
    if (route->kind == ROUTE_PRIVATE) {
        (void)private_daemon_has_ended(&route->killed_daemon);
        return private_daemon_start(&route->daemon, error);
    }
    return fd >= 0 || route_fail(route, -fd, error) ? fd : -1;
}

void route_reset(struct route *route) {
    route->next_peer = NULL;
    if (private_daemon_has_ended(&route->daemon))
        return;
    /* Leaving a GPU takes a while, so it is reaped later. */
    private_daemon_reap(&route->killed_daemon, 0);
    private_daemon_kill(&route->daemon);
    route->killed_daemon = route->daemon;
    route->daemon = 0;
}
