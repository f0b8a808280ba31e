/* The one way that bytes and descriptors cross a client's socket. libuv's own streams can lose
 * messages that carry descriptors, so the loop only polls, and this reads and writes. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>
#include <sys/uio.h>

#include "daemon/user.h"
#include "protocol/tls.h"

enum {
    CHANNEL_FD_LIMIT = 4
};

struct channel {
    int socket;
    struct user *user;
    SSL *tls; /* or null */
    bool has_proved_key;
    bool may_hold_bytes;       /* that polling the socket does not show */
    int fds[CHANNEL_FD_LIMIT]; /* received and not yet claimed, oldest first; -1 if one was lost */
    int fd_count;
};

enum {
    CHANNEL_WOULD_BLOCK = 0,
    CHANNEL_CLOSED = -1,
    /* From a read: the client has not proved that it has the key. */
    CHANNEL_DENIED = -2,
};

/* TLS is used if there is a context and the peer is remote. On failure the socket stays open. */
bool channel_init(struct channel *channel, int socket, const struct peer *peer, SSL_CTX *context);
void channel_close(struct channel *channel);

/* Each returns how many bytes it moved, or one of the constants. */
ssize_t channel_read(struct channel *channel, void *bytes, size_t size);
ssize_t channel_write(struct channel *channel, struct iovec *parts, size_t count);

/* The oldest descriptor, which becomes the caller's. -1 if there is none. */
int channel_claim_fd(struct channel *channel);
