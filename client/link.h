/* A socket to the daemon, plain or under TLS, that can be dialled again. Nothing here blocks,
 * unless it says so. */
#pragma once

#include "client/route.h"
#include "client/secure.h"

enum link_state {
    LINK_DOWN,
    LINK_CONNECTING,
    LINK_SECURING,
    LINK_UP
};

struct link {
    struct route route;
    bool is_tcp;
    SSL_CTX *key; /* NULL for a plain link */

    enum link_state state;
    int socket; /* -1 while it is down */
    struct secure secure;
    int send_failure; /* an errno value; nothing more can be sent */
};

/* The arguments are as in gpuchunk_client_settings. May block, to look a host up. Call link_done
 * even if it fails. */
bool link_init(struct link *link, const char *address, const char *key_file, struct error *error);
/* Waits for a private daemon to exit, and kills one that takes longer than this. */
void link_done(struct link *link, uint32_t patience_ms);

/* Call link_hang_up if either fails. link_proceed is for a link that is coming up, once its socket
 * has one of link_events. */
bool link_dial(struct link *link, struct error *error);
bool link_proceed(struct link *link, struct error *error);
void link_hang_up(struct link *link);

/* What to poll the socket for. */
short link_events(const struct link *link, bool has_unsent);

/* These return a number of bytes, or a negative errno value. `fd` goes with the first, unless it is
 * -1. A link that cannot send is left for its reader to find, after the daemon's last words. */
ssize_t link_send(struct link *link, struct iovec *parts, size_t count, int fd);
ssize_t link_receive(struct link *link, struct iovec *parts, size_t count);
/* Sleeps for up to 2 ms. Only for a plain link. */
ssize_t link_receive_soon(const struct link *link, void *bytes, size_t size);
