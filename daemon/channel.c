#include "daemon/channel.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "protocol/util.h"

static void set_option(int socket, int level, int name, int value) {
    (void)setsockopt(socket, level, name, &value, sizeof value);
}

bool channel_init(struct channel *channel, int socket, const struct peer *peer, SSL_CTX *context) {
    *channel = (struct channel){.socket = socket, .user = peer->user};
    if (peer->is_local) {
        /* Fewer wake-ups for large results. The kernel caps it at net.core.wmem_max. */
        set_option(socket, SOL_SOCKET, SO_SNDBUF, 1 << 20);
        return true;
    }
    set_option(socket, IPPROTO_TCP, TCP_NODELAY, 1);
    /* A host that vanishes gives up its idle connections within two minutes. */
    set_option(socket, SOL_SOCKET, SO_KEEPALIVE, 1);
    set_option(socket, IPPROTO_TCP, TCP_KEEPIDLE, 60);
    set_option(socket, IPPROTO_TCP, TCP_KEEPINTVL, 10);
    set_option(socket, IPPROTO_TCP, TCP_KEEPCNT, 6);
    if (!context)
        return true;
    channel->tls = SSL_new(context);
    if (!channel->tls || !tls_attach_socket(channel->tls, socket)) {
        SSL_free(channel->tls);
        return false;
    }
    SSL_set_accept_state(channel->tls);
    return true;
}

void channel_close(struct channel *channel) {
    while (channel->fd_count > 0)
        user_close_descriptor(channel->user, channel_claim_fd(channel));
    SSL_free(channel->tls);
    close(channel->socket);
}

static void keep_fd(struct channel *channel, int fd) {
    if (fd >= 0)
        quota_force(&channel->user->quotas, RESOURCE_DESCRIPTORS, 1);
    if (channel->fd_count < CHANNEL_FD_LIMIT)
        channel->fds[channel->fd_count++] = fd;
    else
        user_close_descriptor(channel->user, fd);
}

static ssize_t outcome(ssize_t moved) {
    if (moved < 0 && (errno == EAGAIN || errno == EINTR))
        return CHANNEL_WOULD_BLOCK;
    return moved > 0 ? moved : CHANNEL_CLOSED;
}

static ssize_t read_encrypted(struct channel *channel, void *bytes, size_t size) {
    ssize_t moved = tls_read(channel->tls, bytes, size);
    bool is_sound = tls_is_authenticated(channel->tls);
    channel->has_proved_key |= is_sound;
    /* The end may have come with the bytes, and only another read tells of it. */
    channel->may_hold_bytes =
        moved == (ssize_t)size || (moved > 0 && (!is_sound || SSL_get_shutdown(channel->tls)));
    if (moved == CHANNEL_WOULD_BLOCK || channel->has_proved_key)
        return moved;
    BIO *socket = SSL_get_rbio(channel->tls);
    if (BIO_number_read(socket) == 0)
        return CHANNEL_CLOSED;
    /* It got no answer in TLS because it speaks none, so it can be told why in the clear. */
    if (BIO_number_written(socket) == 0) {
        SSL_free(channel->tls);
        channel->tls = NULL;
    }
    return CHANNEL_DENIED;
}

ssize_t channel_read(struct channel *channel, void *bytes, size_t size) {
    if (channel->tls)
        return read_encrypted(channel, bytes, size);
    /* The kernel drops the descriptors that there is no room for. */
    uint64_t fd_room =
        min_u64(CHANNEL_FD_LIMIT, quota_room(&channel->user->quotas, RESOURCE_DESCRIPTORS, 1));
    union {
        struct cmsghdr aligned;
        char bytes[CMSG_SPACE(CHANNEL_FD_LIMIT * sizeof(int))];
    } control;
    struct msghdr message = {.msg_iov = &(struct iovec){bytes, size},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = CMSG_LEN(fd_room * sizeof(int))};
    ssize_t moved = recvmsg(channel->socket, &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
    if (moved <= 0)
        return outcome(moved);
    struct cmsghdr *header = CMSG_FIRSTHDR(&message);
    if (header && header->cmsg_level == SOL_SOCKET && header->cmsg_type == SCM_RIGHTS) {
        for (size_t at = 0; CMSG_LEN(at) < header->cmsg_len; at += sizeof(int)) {
            int fd = -1;
            memcpy(&fd, CMSG_DATA(header) + at, sizeof fd);
            keep_fd(channel, fd);
        }
    }
    /* One was dropped. Keeping the place spares the frames that follow. */
    if (message.msg_flags & MSG_CTRUNC)
        keep_fd(channel, -1);
    return moved;
}

ssize_t channel_write(struct channel *channel, struct iovec *parts, size_t count) {
    if (channel->tls)
        return channel->has_proved_key ? tls_write(channel->tls, parts, count) : CHANNEL_CLOSED;
    struct msghdr message = {.msg_iov = parts, .msg_iovlen = count};
    return outcome(sendmsg(channel->socket, &message, MSG_DONTWAIT | MSG_NOSIGNAL));
}

int channel_claim_fd(struct channel *channel) {
    if (channel->fd_count == 0)
        return -1;
    int fd = channel->fds[0];
    memmove(channel->fds, channel->fds + 1, (size_t)--channel->fd_count * sizeof fd);
    return fd;
}
