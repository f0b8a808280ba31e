#include "daemon/user.h"

#include <errno.h>
#include <netdb.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define REMOTE_UID ((uid_t)-1)
enum {
    CREW_THREADS = 64
};

void users_init(struct users *users, const struct config *config) {
    *users = (struct users){.config = config, .total.limits = config->total_limits};
}

void users_done(struct users *users) {
    for (struct user *user = LIST_FIRST(&users->list), *next = NULL; user; user = next) {
        next = LIST_NEXT(user, link);
        crew_done(&user->crew);
        crew_done(&user->importer);
        free(user);
    }
}

static struct user *find_user(struct users *users, uid_t uid) {
    struct user *user = NULL;
    LIST_FOREACH (user, &users->list, link)
        if (user->uid == uid)
            return user;
    user = malloc(sizeof *user);
    if (!user)
        return NULL;
    *user = (struct user){
        .uid = uid,
        .quotas = {.limits = users->config->user_limits, .total = &users->total},
    };
    crew_init(&user->crew, CREW_THREADS);
    crew_init(&user->importer, 1);
    LIST_INSERT_HEAD(&users->list, user, link);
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

bool peer_identify(struct users *users, int socket, struct peer *peer, struct error *error) {
    struct sockaddr_storage address = {0};
    socklen_t address_size = sizeof address;
    struct ucred credentials = {.uid = REMOTE_UID};
    socklen_t size = sizeof credentials;
    if (getpeername(socket, (struct sockaddr *)&address, &address_size) != 0 ||
        (address.ss_family == AF_UNIX &&
         getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &credentials, &size) != 0))
        return FAIL(error, ERROR_IO, "cannot tell who is on the socket: %s", strerror(errno));
    *peer = (struct peer){.user = find_user(users, credentials.uid),
                          .is_local = address.ss_family == AF_UNIX};
    if (peer->is_local) {
        peer->may_send_ipc_handles = credentials.uid == geteuid() ||
                                     is_in_group(socket, &credentials, users->config->ipc_group);
        (void)snprintf(peer->name, sizeof peer->name, "process %d of user %u", credentials.pid,
                       credentials.uid);
    } else {
        (void)getnameinfo((struct sockaddr *)&address, address_size, peer->name, sizeof peer->name,
                          NULL, 0, NI_NUMERICHOST);
    }
    return peer->user || FAIL_NO_MEMORY(error);
}

void user_close_descriptor_now(struct user *user, int fd) {
    if (fd < 0)
        return;
    close(fd);
    quota_return(&user->quotas, RESOURCE_DESCRIPTORS, 1);
}

struct closing {
    struct errand errand;
    struct user *user;
    int fd;
};

static void run_closing(struct errand *errand) {
    struct closing *closing = CONTAINER_OF(errand, struct closing, errand);
    user_close_descriptor_now(closing->user, closing->fd);
    free(closing);
}

void user_close_descriptor(struct user *user, int fd) {
    struct closing *closing = fd >= 0 ? malloc(sizeof *closing) : NULL;
    if (!closing) {
        user_close_descriptor_now(user, fd);
        return;
    }
    *closing = (struct closing){{.run = run_closing}, user, fd};
    crew_send(&user->crew, &closing->errand);
}
