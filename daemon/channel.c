#include "daemon/channel.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

void channel_init(struct channel *channel, int socket, bool is_local, struct crew *crew) {
    *channel = (struct channel){.socket = socket, .crew = crew};
    if (is_local) {
        /* Fewer wake-ups for large results. The kernel caps it at net.core.wmem_max. */
        (void)setsockopt(socket, SOL_SOCKET, SO_SNDBUF, &(int){1 << 20}, sizeof(int));
    } else {
        (void)setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
        (void)setsockopt(socket, SOL_SOCKET, SO_KEEPALIVE, &(int){1}, sizeof(int));
    }
}

void channel_close(struct channel *channel) {
    while (channel->fd_count > 0)
        crew_close_descriptor(channel->crew, channel_claim_fd(channel));
    close(channel->socket);
}

static void keep_fd(struct channel *channel, int fd) {
    if (channel->fd_count < CHANNEL_FD_LIMIT)
        channel->fds[channel->fd_count++] = fd;
    else
        crew_close_descriptor(channel->crew, fd);
}

static ssize_t outcome(ssize_t moved) {
    if (moved < 0 && (errno == EAGAIN || errno == EINTR))
        return CHANNEL_WOULD_BLOCK;
    return moved > 0 ? moved : CHANNEL_CLOSED;
}

ssize_t channel_read(struct channel *channel, void *bytes, size_t size) {
    union {
        struct cmsghdr aligned;
        char bytes[CMSG_SPACE(CHANNEL_FD_LIMIT * sizeof(int))];
    } control;
    struct msghdr message = {.msg_iov = &(struct iovec){bytes, size},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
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
    /* The daemon is out of descriptors. Keeping the place spares the frames that follow. */
    if (message.msg_flags & MSG_CTRUNC)
        keep_fd(channel, -1);
    return moved;
}

ssize_t channel_write(struct channel *channel, struct iovec *parts, size_t count) {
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
