/* One descriptor that is readable when the socket can move data or a job has news. */
#pragma once

#include "protocol/error.h"

/* A zeroed one is closed, and ignores updates. */
struct notifier {
    bool is_open;
    int epoll, event, socket;
    bool has_news, has_unsent;
};

bool notifier_open(struct notifier *notifier, int socket, struct error *error);
void notifier_update(struct notifier *notifier, bool has_news, bool has_unsent);
void notifier_close(struct notifier *notifier);
