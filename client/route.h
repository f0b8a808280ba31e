/* Where a client's daemon is. Once found it stays the same, so that a client whose shared daemon
 * restarts does not start a private one. */
#pragma once

#include <netdb.h>

#include "protocol/address.h"

enum route_kind {
    ROUTE_UNKNOWN, /* the defaults have yet to be searched */
    ROUTE_ADDRESS,
    ROUTE_PRIVATE
};

struct route {
    enum route_kind kind;
    char name[160]; /* for messages */
    struct address address;
    struct addrinfo *peers;           /* over TCP, the host's addresses */
    const struct addrinfo *next_peer; /* NULL starts again from the first */
    bool is_stale;                    /* none of them could be reached */
    pid_t daemon, killed_daemon;      /* private ones, or 0 */
};

/* `text` is NULL for the default. May block, to look a host up. */
bool route_init(struct route *route, const char *text, struct error *error);
/* Looks the host up again, and keeps its old addresses if that fails. May block. */
void route_refresh(struct route *route);
/* Gives a private daemon whose socket was shut down this long to exit. */
void route_done(struct route *route, uint32_t patience_ms);

/* Returns a socket that does not block, or -1. Over TCP it may still be connecting. */
int route_connect(struct route *route, struct error *error);
/* Notes that a TCP connection was not made. Returns whether the host has another address to try. */
bool route_skip_peer(struct route *route);
/* Describes a failure to connect, given its errno value, and returns false. */
bool route_fail(const struct route *route, int failure, struct error *error);
/* The connection is over: a private daemon is killed, and the next begins at the first address. */
void route_reset(struct route *route);
