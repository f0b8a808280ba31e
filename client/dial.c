#include "client/dial.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "protocol/address.h"
#include "protocol/util.h"

/* Returns a socket, or a negative errno value. */
static int connect_to(const struct sockaddr *peer, socklen_t size) {
    int fd = socket(peer->sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return -errno;
    struct timeval limit = {.tv_sec = ANSWER_TIMEOUT_SECONDS};
    (void)setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit);
    if (TEMP_FAILURE_RETRY(connect(fd, peer, size)) == 0 || errno == EISCONN)
        return fd;
    int failure = errno == EINPROGRESS || errno == EAGAIN ? ETIMEDOUT : errno;
    close(fd);
    return -failure;
}

static bool check_connected(const struct link *link, const char *text, struct error *error) {
    return link->socket >= 0 ||
           FAIL(error, link->socket == -EACCES ? ERROR_DENIED : ERROR_UNREACHABLE,
                "cannot connect to %s: %s", text, strerror(-link->socket));
}

static bool dial_tcp(struct link *link, const struct address *address, const char *text,
                     struct error *error) {
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    struct addrinfo *peers;
    int status = getaddrinfo(address->host, address->port, &hints, &peers);
    if (status != 0)
        return FAIL(error, ERROR_UNREACHABLE, "cannot resolve %s: %s", text, gai_strerror(status));
    for (const struct addrinfo *peer = peers; peer && link->socket < 0; peer = peer->ai_next)
        link->socket = connect_to(peer->ai_addr, peer->ai_addrlen);
    freeaddrinfo(peers);
    if (!check_connected(link, text, error))
        return false;
    link->is_tcp = true;
    (void)setsockopt(link->socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    return true;
}

static bool dial_address(struct link *link, const char *text, struct error *error) {
    struct address address;
    if (!address_parse(text, &address, error))
        return false;
    if (address.is_tcp)
        return dial_tcp(link, &address, text, error);
    link->socket = connect_to((const struct sockaddr *)&address.local, sizeof address.local);
    return check_connected(link, text, error);
}

static bool dial_default(struct link *link, struct error *error) {
    const char *folders[] = {secure_getenv("XDG_RUNTIME_DIR"), "/run"};
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        if (!folders[i] || !*folders[i])
            continue;
        char text[sizeof(struct address)];
        (void)snprintf(text, sizeof text, "unix:%s/" DEFAULT_SOCKET, folders[i]);
        link->socket = -ENOENT; /* no socket can be at a path that is too long */
        if (dial_address(link, text, error))
            return true;
        if (link->socket != -ENOENT && link->socket != -ENOTDIR && link->socket != -ECONNREFUSED)
            return false;
    }
    return link_spawn_daemon(link, error);
}

bool link_dial(struct link *link, const char *address, struct error *error) {
    *link = (struct link){.socket = -ENOENT};
    if (address)
        return dial_address(link, address, error);
    address = secure_getenv("GPUCHUNK_ADDRESS");
    return address && *address ? dial_address(link, address, error) : dial_default(link, error);
}

void link_close(struct link *link) {
    /* A forked child may hold the socket too, so closing it would not be enough. In such a child
     * the daemon is not ours to wait for, and is left alone. */
    if (link->daemon > 0 && waitpid(link->daemon, NULL, WNOHANG) == 0) {
        (void)shutdown(link->socket, SHUT_RDWR);
        (void)TEMP_FAILURE_RETRY(waitpid(link->daemon, NULL, 0));
    }
    close(link->socket);
}
