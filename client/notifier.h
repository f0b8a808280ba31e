/* One descriptor that is readable when the socket can move data, or when other work is due. */
#pragma once

#include <stdint.h>

#include "protocol/error.h"

/* A zeroed one is closed, and ignores updates. */
struct notifier {
    bool is_open;
    int epoll, event, timer;
    int socket; /* the one that is watched, or -1 */
    short events;
    bool is_raised;
    uint64_t rings_at;
};

bool notifier_open(struct notifier *notifier, struct error *error);
/* `socket` may be -1, and `events` are poll's. `due` may be AT_ONCE or NEVER. */
void notifier_update(struct notifier *notifier, int socket, short events, uint64_t due);
/* Must come before the socket is closed. */
void notifier_forget_socket(struct notifier *notifier);
void notifier_close(struct notifier *notifier);
