/* A file that the user names for output. A regular one is written as a draft beside it, which takes
 * its place only when it is whole. Anything else is written as it is. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <sys/stat.h>

/* It must last until the program ends. A zeroed one is no destination. */
struct destination {
    const char *name;
    char path[PATH_MAX]; /* where the name's links lead */
    int inherited;       /* the descriptor that the name stands for, or -1 */
    bool exists, is_open;
    int fd;
    char draft[PATH_MAX]; /* empty if there is none */
    struct stat status, draft_status;
};

/* Each fails with errno set. "-" is standard output. Finding changes nothing. */
bool destination_find(struct destination *destination, const char *name);
bool destination_open(struct destination *destination);
/* Makes sure that all of a draft is on the disk. */
bool destination_sync(const struct destination *destination);
bool destination_commit(struct destination *destination);
/* Removes a draft that was not committed. */
void destination_close(struct destination *destination);

/* Whether it will be written as a draft. */
bool destination_is_regular(const struct destination *destination);
/* Whether writing to the destination would spoil that file. */
bool destination_is(const struct destination *destination, const struct stat *file);
bool destination_has_draft(const struct destination *destination, const struct stat *file);

/* Whether the name, if there is one, ends in a dot and one of the words, in any letter case. */
#define HAS_SUFFIX(name, ...) has_suffix(name, (const char *const[]){__VA_ARGS__, NULL})
bool has_suffix(const char *name, const char *const *suffixes);
