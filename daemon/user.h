/* Who is behind a connection, and what they hold. All TCP clients count as one user. */
#pragma once

#include "daemon/config.h"
#include "daemon/crew.h"

struct user {
    LIST_ENTRY(user) link;
    uid_t uid;
    struct quotas quotas;
    struct crew crew;
    /* Opens and closes device memory in order: CUDA may refuse a new allocation's handle while a
     * freed one at the same address is still open. */
    struct crew importer;
};

struct users {
    const struct config *config;
    LIST_HEAD(, user) list;
    struct quotas total;
};

struct peer {
    struct user *user;
    char name[64]; /* for the log */
    bool is_local;
    bool may_send_ipc_handles;
};

void users_init(struct users *users, const struct config *config);
/* Waits for their errands. */
void users_done(struct users *users);

/* Looks at who is on the socket, and adds them to the list if they are new. */
bool peer_identify(struct users *users, int socket, struct peer *peer, struct error *error);

/* For a descriptor that the user sent. Closing can block, so their crew does it. Ignores -1. */
void user_close_descriptor(struct user *user, int fd);
/* The same, for a thread that may block. */
void user_close_descriptor_now(struct user *user, int fd);
