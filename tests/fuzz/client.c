#include "tests/fuzz/client.h"

#include <string.h>
#include <sys/socket.h>

#include "protocol/util.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/stage.h"

enum {
    SPLIT_LIMIT = 12,
    REFUSAL_LIMIT = 2
};

static ssize_t write_once(struct client *client, const uint8_t *bytes, size_t size) {
    union {
        struct cmsghdr header;
        char bytes[CMSG_SPACE(sizeof client->fds)];
    } control = {0};
    size_t fd_bytes = client->is_local ? client->fd_count * sizeof(int) : 0;
    control.header = (struct cmsghdr){CMSG_LEN(fd_bytes), SOL_SOCKET, SCM_RIGHTS};
    memcpy(control.bytes + CMSG_LEN(0), client->fds, fd_bytes);
    client->fd_count = 0;
    struct msghdr message = {.msg_iov = &(struct iovec){(void *)bytes, size},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = fd_bytes ? CMSG_SPACE(fd_bytes) : 0};
    return sendmsg(client->socket, &message, 0);
}

void client_send(struct client *client, const uint8_t *bytes, size_t size, size_t split) {
    for (int writes = 0, refusals = 0; size > 0 && refusals < REFUSAL_LIMIT; writes++) {
        ssize_t moved =
            write_once(client, bytes, split && writes < SPLIT_LIMIT ? min_u64(split, size) : size);
        if (moved > 0) {
            bytes += moved;
            size -= (size_t)moved;
            stage_turn();
        } else {
            refusals++;
            client_read(client);
            stage_settle();
        }
    }
}

/* Returns how many of the bytes it took. */
static size_t take(struct client *client, const uint8_t *bytes, size_t size) {
    if (client->payload_left > 0) {
        size = min_u64(size, client->payload_left);
        client->payload_left -= size;
        return size;
    }
    struct frame_prefix prefix = {0};
    struct error error;
    bool has_prefix = client->frame_size >= sizeof prefix;
    bool ok = !has_prefix || frame_read_prefix(client->frame, &prefix, &error);
    assert(ok);
    size = min_u64(size, sizeof prefix + prefix.header_size - client->frame_size);
    memcpy(client->frame + client->frame_size, bytes, size);
    client->frame_size += size;
    if (!has_prefix || client->frame_size < sizeof prefix + prefix.header_size)
        return size;
    struct message reply;
    ok = message_decode_reply(client->frame + sizeof prefix, prefix.header_size, &reply, &error);
    assert(ok && reply.error.code != ERROR_INTERNAL);
    assert(reply.op == OP_PIECE ? prefix.payload_size >= 16 * reply.items : !prefix.payload_size);
    client->frame_size = 0;
    client->payload_left = prefix.payload_size;
    return size;
}

void client_read(struct client *client) {
    static uint8_t bytes[256 << 10];
    for (ssize_t size = 0;
         !client->is_deaf && (size = recv(client->socket, bytes, sizeof bytes, 0)) > 0;)
        for (size_t at = 0; at < (size_t)size;)
            at += take(client, bytes + at, (size_t)size - at);
}
