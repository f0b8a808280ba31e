/* Finding a daemon, or starting one. */
#pragma once

#include <sys/types.h>

#include "protocol/error.h"

enum {
    ANSWER_TIMEOUT_SECONDS = 30
};

struct link {
    int socket;
    bool is_tcp;
    pid_t daemon; /* a private one, or 0 */
};

/* `address` is NULL for the default. On failure there is nothing to close. */
bool link_dial(struct link *link, const char *address, struct error *error);
bool link_spawn_daemon(struct link *link, struct error *error);
/* Waits for a private daemon to exit. */
void link_close(struct link *link);
