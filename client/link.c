#include "client/link.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    BRIEF_READ_MICROSECONDS = 2000,
    /* A Unix socket's default holds too little to keep both ends copying at once. */
    LOCAL_SEND_BUFFER = 1 << 20,
};

bool link_init(struct link *link, const char *address, const char *key_file, struct error *error) {
    *link = (struct link){.socket = -1};
    if (!route_init(&link->route, address, error))
        return false;
    link->is_tcp = link->route.address.is_tcp;
    if (!key_file)
        key_file = secure_getenv("GPUCHUNK_KEY_FILE");
    if (!link->is_tcp || !key_file || !*key_file)
        return true;
    link->key = tls_context_new(key_file, TLS_CLIENT, error);
    return link->key != NULL;
}

void link_hang_up(struct link *link) {
    secure_close(&link->secure);
    if (link->socket >= 0) {
        /* A forked child may hold the socket too, so closing it would not be enough. */
        (void)shutdown(link->socket, SHUT_RDWR);
        close(link->socket);
    }
    link->socket = -1;
    link->state = LINK_DOWN;
    link->send_failure = 0;
}

void link_done(struct link *link, uint32_t patience_ms) {
    link_hang_up(link);
    route_done(&link->route, patience_ms);
    tls_context_free(link->key);
}

/* The socket is made to block, for link_receive_soon. Every other call asks it not to. */
static bool come_up(struct link *link, struct error *error) {
    struct timeval brief = {.tv_usec = BRIEF_READ_MICROSECONDS};
    if (setsockopt(link->socket, SOL_SOCKET, SO_RCVTIMEO, &brief, sizeof brief) != 0 ||
        fcntl(link->socket, F_SETFL, 0) != 0)
        return FAIL(error, ERROR_UNREACHABLE, "cannot set up a connection: %s", strerror(errno));
    if (!link->is_tcp)
        (void)setsockopt(link->socket, SOL_SOCKET, SO_SNDBUF, &(int){LOCAL_SEND_BUFFER},
                         sizeof(int));
    link->state = LINK_UP;
    return true;
}

bool link_dial(struct link *link, struct error *error) {
    link->socket = route_connect(&link->route, error);
    if (link->socket < 0)
        return false;
    if (!link->is_tcp)
        return come_up(link, error);
    link->state = LINK_CONNECTING;
    return true;
}

bool link_proceed(struct link *link, struct error *error) {
    if (link->state == LINK_CONNECTING) {
        int failure = 0;
        (void)getsockopt(link->socket, SOL_SOCKET, SO_ERROR, &failure,
                         &(socklen_t){sizeof failure});
        /* A connection that was made and has been reset since is for its reader to find. */
        if (failure != 0 && failure != ECONNRESET && failure != EPIPE)
            return route_fail(&link->route, failure, error);
        if (!link->key)
            return come_up(link, error);
        link->state = LINK_SECURING;
        if (!secure_open(&link->secure, link->key, link->socket, error))
            return false;
    }
    if (!secure_shake_hands(&link->secure, link->route.name, error))
        return false;
    if (link->secure.is_established)
        link->state = LINK_UP;
    return true;
}

short link_events(const struct link *link, bool has_unsent) {
    if (link->state == LINK_CONNECTING || link->secure.wants_to_write)
        return POLLOUT;
    return has_unsent && !link->send_failure ? POLLIN | POLLOUT : POLLIN;
}

static ssize_t send_plainly(int socket, struct iovec *parts, size_t count, int fd) {
    struct msghdr message = {.msg_iov = parts, .msg_iovlen = count};
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))] = {0};
    if (fd >= 0) {
        message.msg_control = control;
        message.msg_controllen = sizeof control;
        struct cmsghdr *rights = CMSG_FIRSTHDR(&message);
        rights->cmsg_level = SOL_SOCKET;
        rights->cmsg_type = SCM_RIGHTS;
        rights->cmsg_len = CMSG_LEN(sizeof(int));
        memcpy(CMSG_DATA(rights), &fd, sizeof(int));
    }
    ssize_t sent = TEMP_FAILURE_RETRY(sendmsg(socket, &message, MSG_DONTWAIT | MSG_NOSIGNAL));
    return sent < 0 ? -errno : sent;
}

ssize_t link_send(struct link *link, struct iovec *parts, size_t count, int fd) {
    if (link->send_failure)
        return -link->send_failure;
    ssize_t sent = link->key ? secure_send(&link->secure, parts, count)
                             : send_plainly(link->socket, parts, count, fd);
    if (sent < 0 && sent != -EAGAIN) {
        link->send_failure = (int)-sent;
        if (sent != -EPIPE && sent != -ECONNRESET)
            (void)shutdown(link->socket, SHUT_RDWR);
    }
    return sent;
}

static ssize_t receive_plainly(int socket, struct iovec *parts, size_t count) {
    struct msghdr message = {.msg_iov = parts, .msg_iovlen = count};
    ssize_t size = recvmsg(socket, &message, MSG_DONTWAIT);
    return size < 0 ? -errno : size;
}

ssize_t link_receive(struct link *link, struct iovec *parts, size_t count) {
    return link->key ? secure_receive(&link->secure, parts, count)
                     : receive_plainly(link->socket, parts, count);
}

ssize_t link_receive_soon(const struct link *link, void *bytes, size_t size) {
    ssize_t received = recv(link->socket, bytes, size, 0);
    return received < 0 ? -errno : received;
}
