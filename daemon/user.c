#include "daemon/user.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#define REMOTE_UID ((uid_t)-1)
/* Each is a mapping, of which a process can have about 65,000. */
enum {
    REGIONS_PER_USER = 4096
};

bool quota_take(struct quota *quota, uint64_t amount) {
    uint_fast64_t used = quota->used;
    do {
        if (amount > quota->limit - used)
            return false;
    } while (!atomic_compare_exchange_weak(&quota->used, &used, used + amount));
    return true;
}

void quota_return(struct quota *quota, uint64_t amount) {
    quota->used -= amount;
}

bool user_take_memory(struct user *user, uint64_t bytes, struct error *error) {
    return quota_take(&user->memory, bytes) ||
           FAIL(error, ERROR_BUSY,
                "%" PRIu64 " more bytes of input would pass this user's limit of %" PRIu64
                " (user-memory)",
                bytes, user->memory.limit);
}

static struct user *find_user(struct user_list *users, const struct config *config, uid_t uid) {
    struct user *user = NULL;
    LIST_FOREACH (user, users, link)
        if (user->uid == uid)
            return user;
    user = malloc(sizeof *user);
    if (!user)
        return NULL;
    *user = (struct user){
        .uid = uid,
        .requests.limit = config->max_jobs,
        .regions.limit = REGIONS_PER_USER,
        .memory.limit = config->user_memory,
        .attached_memory.limit = config->user_attached_memory,
        .pinned_memory.limit = config->user_pinned_memory,
    };
    crew_init(&user->crew);
    LIST_INSERT_HEAD(users, user, link);
    return user;
}

static bool is_in_group(int socket, const struct ucred *credentials, gid_t group) {
    gid_t groups[1024];
    socklen_t size = sizeof groups;
    if (getsockopt(socket, SOL_SOCKET, SO_PEERGROUPS, groups, &size) != 0)
        size = 0;
    for (size_t i = 0; i < size / sizeof *groups; i++)
        if (groups[i] == group)
            return true;
    return credentials->gid == group;
}

bool peer_identify(struct user_list *users, const struct config *config, int socket,
                   struct peer *peer) {
    int domain = 0;
    socklen_t size = sizeof domain;
    if (getsockopt(socket, SOL_SOCKET, SO_DOMAIN, &domain, &size) != 0)
        return false;
    struct ucred credentials = {.uid = REMOTE_UID};
    size = sizeof credentials;
    bool is_local = domain == AF_UNIX;
    if (is_local && getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &credentials, &size) != 0)
        return false;
    *peer = (struct peer){
        .user = find_user(users, config, credentials.uid),
        .is_local = is_local,
        .may_send_ipc_handles = is_local && (credentials.uid == geteuid() ||
                                             is_in_group(socket, &credentials, config->ipc_group)),
    };
    return peer->user != NULL;
}

void users_done(struct user_list *users) {
    for (struct user *user = LIST_FIRST(users), *next = NULL; user; user = next) {
        next = LIST_NEXT(user, link);
        crew_done(&user->crew);
        free(user);
    }
}
