#include "client/cli/walk.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "client/cli/complain.h"

static int compare_names(const FTSENT **a, const FTSENT **b) {
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

void walk_fail(struct walk *walk, const char *path, int number) {
    complain_of_file(path, strerror(number));
    walk->has_failed = true;
}

/* Passes over links, pipes, sockets, devices and the run's own drafts. */
static void step_in_tree(struct walk *walk) {
    const FTSENT *entry = fts_read(walk->tree);
    if (!entry) {
        if (errno)
            walk_fail(walk, walk->paths[-1], errno);
        walk_done(walk);
    } else if (entry->fts_info == FTS_F && outputs_would_spoil(walk->outputs, entry->fts_statp)) {
        complain_of_file(entry->fts_path, OWN_INPUT);
        walk->has_failed = true;
        walk_done(walk);
    } else if (entry->fts_info == FTS_F && !outputs_have_draft(walk->outputs, entry->fts_statp)) {
        walk->path = entry->fts_path;
        walk->size = (uint64_t)entry->fts_statp->st_size;
    } else if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_NS ||
               entry->fts_info == FTS_ERR) {
        walk_fail(walk, entry->fts_path, entry->fts_errno);
    }
}

static void begin_argument(struct walk *walk, char *path) {
    /* If the path leads nowhere, opening it will say why. */
    struct stat status;
    bool is_known = strcmp(path, "-") != 0 && stat(path, &status) == 0;
    if (is_known && S_ISDIR(status.st_mode) && walk->enters_directories) {
        walk->is_only = false;
        walk->tree = fts_open((char *[]){path, NULL}, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR,
                              compare_names);
        if (!walk->tree)
            walk_fail(walk, path, errno);
        return;
    }
    walk->path = path;
    walk->size = is_known && S_ISREG(status.st_mode) ? (uint64_t)status.st_size : UNKNOWN_SIZE;
}

void walk_begin(struct walk *walk, char *const *paths, bool enters_directories,
                const struct outputs *outputs) {
    *walk = (struct walk){paths, enters_directories, outputs, .is_only = !paths[1]};
    walk_step(walk);
}

uint64_t walk_total_size(char *const *paths) {
    uint64_t total = 0;
    for (struct stat status; *paths; paths++) {
        if (stat(*paths, &status) != 0 || !S_ISREG(status.st_mode))
            return 0;
        total += (uint64_t)status.st_size;
    }
    return total;
}

void walk_step(struct walk *walk) {
    walk->path = NULL;
    while (!walk->path && (walk->tree || *walk->paths)) {
        if (walk->tree)
            step_in_tree(walk);
        else
            begin_argument(walk, *walk->paths++);
    }
}

void walk_done(struct walk *walk) {
    if (walk->tree)
        fts_close(walk->tree);
    walk->tree = NULL;
}
