/* A client of the stage, which sends anything, and checks that what comes back is frames. */
#pragma once

#include "protocol/message.h"

enum {
    SENT_FD_LIMIT = 6
};

struct client {
    int socket;
    bool is_local, is_deaf;
    int fds[SENT_FD_LIMIT]; /* that go with the next bytes */
    size_t fd_count;

    uint8_t frame[sizeof(struct frame_prefix) + FRAME_HEADER_LIMIT];
    size_t frame_size;
    uint64_t payload_left;
};

/* The first few writes have `split` bytes, unless that is 0, and the daemon has a turn after each.
 * What the daemon does not take in good time is dropped. */
void client_send(struct client *client, const uint8_t *bytes, size_t size, size_t split);

/* Unless it is deaf. */
void client_read(struct client *client);
