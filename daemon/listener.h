/* A socket that clients connect to. */
#pragma once

#include <uv.h>

#include "protocol/address.h"

struct listener {
    int socket;
    struct address address; /* unset if it is inherited */
    char name[300];         /* the address, with the port that the system chose */
    uv_poll_t poll;
    uv_timer_t pause;
    bool is_starved; /* of descriptors */
    void (*on_client)(void *context, int socket);
    void *context;
};

/* Null is the default address. A stale Unix socket is replaced, and a live one is an error. */
bool listener_bind(struct listener *listener, const char *address, struct error *error);

/* Takes over a listening socket from systemd, whose path it leaves alone. */
bool listener_inherit(struct listener *listener, int socket, struct error *error);

/* The caller has set `on_client` and `context`. */
void listener_start(struct listener *listener, uv_loop_t *loop);
void listener_close(struct listener *listener);
