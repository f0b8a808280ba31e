#include "client/private.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <link.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "client/clock.h"
#include "protocol/util.h"

#define DAEMON "gpuchunkd"

enum {
    DAEMON_FD = 3,
    /* One that is stuck in a GPU's driver outlasts even SIGKILL. */
    DYING_MS = 5000,
};

/* From a program or the library: installed beside it, the build tree, lib/, and lib/TRIPLET/. */
static const char *const nearby[] = {".", "../daemon", "../bin", "../../bin"};

/* The owners must match, as some of these folders may be ones that anybody can write to. */
static bool find_near(const char *file, char path[PATH_MAX]) {
    char resolved[PATH_MAX];
    struct stat anchor;
    if (!realpath(file, resolved) || stat(resolved, &anchor) != 0)
        return false;
    const char *folder = dirname(resolved);
    for (size_t i = 0; i < COUNT_OF(nearby); i++) {
        struct stat found;
        if (snprintf(path, PATH_MAX, "%s/%s/" DAEMON, folder, nearby[i]) < PATH_MAX &&
            stat(path, &found) == 0 && S_ISREG(found.st_mode) && found.st_uid == anchor.st_uid &&
            access(path, X_OK) == 0)
            return true;
    }
    return false;
}

static const char *find_daemon(char path[PATH_MAX]) {
    /* The library's own daemon comes first: beside an interpreter there may be another. Linked
     * statically, the library has no name. */
    Dl_info symbol;
    struct link_map *library = NULL;
    bool found = (dladdr1(nearby, &symbol, (void **)&library, RTLD_DL_LINKMAP) &&
                  find_near(library->l_name, path)) ||
                 find_near("/proc/self/exe", path);
    return found ? path : DAEMON;
}

/* The daemon gets its socket and stderr, and its own session, which the terminal's signals do not
 * reach. Returns an errno value. */
static int spawn(const char *program, int socket, pid_t *pid) {
    char *arguments[] = {DAEMON, "--private", (char[]){'0' + DAEMON_FD, '\0'}, NULL};
    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK);

    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    int status = ENOMEM;
    if (posix_spawn_file_actions_adddup2(&files, socket, DAEMON_FD) == 0 &&
        posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDWR, 0) == 0 &&
        posix_spawn_file_actions_adddup2(&files, STDIN_FILENO, STDOUT_FILENO) == 0 &&
        posix_spawn_file_actions_addclosefrom_np(&files, DAEMON_FD + 1) == 0)
        status = posix_spawnp(pid, program, &files, &attributes, arguments, environ);
    posix_spawn_file_actions_destroy(&files);
    posix_spawnattr_destroy(&attributes);
    return status;
}

int private_daemon_start(pid_t *pid, struct error *error) {
    int pair[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) != 0) {
        error_set(error, ERROR_UNREACHABLE, "cannot make a socket pair: %s", strerror(errno));
        return -1;
    }
    char path[PATH_MAX];
    const char *program = find_daemon(path);
    int status = spawn(program, pair[1], pid);
    close(pair[1]);
    if (status == 0)
        return pair[0];
    close(pair[0]);
    error_set(error, ERROR_UNREACHABLE, "no daemon is running, and %s cannot be started: %s",
              program, strerror(status));
    return -1;
}

/* The program may have reaped it, and its pid may then be another's. */
bool private_daemon_has_ended(pid_t *pid) {
    if (*pid > 0 && waitpid(*pid, NULL, WNOHANG) != 0)
        *pid = 0;
    return *pid == 0;
}

void private_daemon_kill(pid_t *pid) {
    if (!private_daemon_has_ended(pid))
        (void)kill(*pid, SIGKILL);
}

static void wait_for_end(pid_t *pid, uint32_t patience_ms) {
    uint64_t start = clock_now();
    for (uint64_t waited = 0; !private_daemon_has_ended(pid) && waited < patience_ms * MILLISECOND;
         waited = clock_now() - start) {
        struct timespec pause = clock_timespec(MILLISECOND / 20 + waited / 16);
        (void)nanosleep(&pause, NULL);
    }
}

void private_daemon_reap(pid_t *pid, uint32_t patience_ms) {
    wait_for_end(pid, patience_ms);
    private_daemon_kill(pid);
    wait_for_end(pid, DYING_MS);
    *pid = 0;
}
