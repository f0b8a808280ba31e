/* Who is behind a connection, and what they hold. All TCP clients count as one user. */
#pragma once

#include <stdatomic.h>

#include "daemon/config.h"
#include "daemon/crew.h"

struct quota {
    atomic_uint_fast64_t used;
    uint64_t limit;
};

/* False, and nothing is taken, if that would pass the limit. */
bool quota_take(struct quota *quota, uint64_t amount);
void quota_return(struct quota *quota, uint64_t amount);

struct user {
    LIST_ENTRY(user) link;
    uid_t uid;
    struct quota requests, regions, memory, attached_memory, pinned_memory;
    struct crew crew;
};
LIST_HEAD(user_list, user);

struct peer {
    struct user *user;
    bool is_local;
    bool may_send_ipc_handles;
};

/* Looks at who is on the socket, and adds them to the list if they are new. */
bool peer_identify(struct user_list *users, const struct config *config, int socket,
                   struct peer *peer);

/* Waits for their errands. */
void users_done(struct user_list *users);

/* Takes from the user's memory quota, or fails as busy. */
bool user_take_memory(struct user *user, uint64_t bytes, struct error *error);
