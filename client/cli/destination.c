#include "client/cli/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "client/cli/interrupt.h"

enum {
    LINK_LIMIT = 40 /* as in Linux */
};

static bool fail(int number) {
    errno = number;
    return false;
}

static bool join(char path[PATH_MAX], const char *folder, const char *name) {
    return snprintf(path, PATH_MAX, "%s%s%s", folder, *folder ? "/" : "", name) < PATH_MAX ||
           fail(ENAMETOOLONG);
}

static bool find_folder(const char *path, char folder[PATH_MAX]) {
    char copy[PATH_MAX];
    return join(copy, "", path) && realpath(dirname(copy), folder);
}

/* realpath() will not do: the file may not exist yet, and /dev/stdout must stay a descriptor, with
 * its position, even when that is of a regular file. */
static bool follow_links(struct destination *destination) {
    char descriptors[PATH_MAX];
    (void)snprintf(descriptors, sizeof descriptors, "/proc/%d/fd", (int)getpid());
    char *path = destination->path;
    for (int links = 0; links < LINK_LIMIT; links++) {
        char folder[PATH_MAX];
        char name[PATH_MAX];
        const char *slash = strrchr(path, '/');
        if (!find_folder(path, folder) || !join(name, "", slash ? slash + 1 : path) ||
            !join(path, folder, name))
            return false;
        char target[PATH_MAX] = "";
        if (readlink(path, target, sizeof target - 1) < 0)
            return *name || fail(EISDIR);
        if (strcmp(folder, descriptors) == 0) {
            destination->inherited = (int)strtol(name, NULL, 10);
            return true;
        }
        if (!join(path, target[0] == '/' ? "" : folder, target))
            return false;
    }
    return fail(ELOOP);
}

bool destination_find(struct destination *destination, const char *name) {
    bool is_stdout = strcmp(name, "-") == 0;
    destination->name = name;
    destination->inherited = is_stdout ? STDOUT_FILENO : -1;
    if (!is_stdout && !(join(destination->path, "", name) && follow_links(destination)))
        return false;
    destination->exists = (is_stdout ? fstat(STDOUT_FILENO, &destination->status)
                                     : stat(name, &destination->status)) == 0;
    return destination->exists || errno == ENOENT;
}

static bool open_draft(struct destination *destination) {
    char folder[PATH_MAX];
    if ((destination->exists && access(destination->path, W_OK) != 0) ||
        !find_folder(destination->path, folder) ||
        !join(destination->draft, folder, ".gpuchunk-XXXXXX"))
        return false;
    interrupt_remove(destination->draft);
    destination->fd = mkostemp(destination->draft, O_CLOEXEC);
    destination->is_open = destination->fd >= 0;
    if (!destination->is_open)
        return false;

    const struct stat *old = &destination->status;
    mode_t mask = umask(0);
    (void)umask(mask);
    mode_t mode = destination->exists ? old->st_mode & ACCESSPERMS : DEFFILEMODE & ~mask;
    /* What the old file's group may do is not for another group. */
    if (destination->exists && fchown(destination->fd, old->st_uid, old->st_gid) != 0 &&
        fchown(destination->fd, (uid_t)-1, old->st_gid) != 0)
        mode &= ~(mode_t)S_IRWXG;
    (void)fchmod(destination->fd, mode); /* some file systems have no modes */
    return fstat(destination->fd, &destination->draft_status) == 0;
}

bool destination_is_regular(const struct destination *destination) {
    return destination->inherited < 0 &&
           (!destination->exists || S_ISREG(destination->status.st_mode));
}

bool destination_open(struct destination *destination) {
    if (destination_is_regular(destination))
        return open_draft(destination);
    destination->fd = destination->inherited >= 0
                          ? fcntl(destination->inherited, F_DUPFD_CLOEXEC, 0)
                          : open(destination->name, O_WRONLY | O_CLOEXEC | O_NOCTTY);
    destination->is_open = destination->fd >= 0;
    return destination->is_open;
}

bool destination_sync(const struct destination *destination) {
    return !*destination->draft || fsync(destination->fd) == 0;
}

bool destination_commit(struct destination *destination) {
    if (*destination->draft && rename(destination->draft, destination->path) != 0)
        return false;
    *destination->draft = '\0';
    return true;
}

void destination_close(struct destination *destination) {
    if (!destination->is_open)
        return;
    if (*destination->draft)
        (void)unlink(destination->draft);
    *destination->draft = '\0';
    close(destination->fd);
    destination->is_open = false;
}

static bool are_same(const struct stat *a, const struct stat *b) {
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

bool destination_is(const struct destination *destination, const struct stat *file) {
    return destination->exists && are_same(&destination->status, file) && !S_ISCHR(file->st_mode) &&
           !S_ISSOCK(file->st_mode) && !S_ISDIR(file->st_mode);
}

bool destination_has_draft(const struct destination *destination, const struct stat *file) {
    return *destination->draft && are_same(&destination->draft_status, file);
}

bool has_suffix(const char *name, const char *const *suffixes) {
    const char *dot = name ? strrchr(name, '.') : NULL;
    for (; dot && *suffixes; suffixes++)
        if (strcasecmp(dot + 1, *suffixes) == 0)
            return true;
    return false;
}
