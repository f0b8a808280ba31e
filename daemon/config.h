/* The daemon's settings. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/types.h>

#include "daemon/quota.h"

enum {
    LISTENER_LIMIT = 16
};

struct address_list {
    const char *texts[LISTENER_LIMIT];
    int count;
};

struct config {
    struct address_list listen;
    const char *key_file;
    bool allow_plain_tcp;
    const char *metrics; /* HOST:PORT */
    uint64_t private_fd; /* 0 unless the daemon is private */

    const char *devices;
    uint64_t min_device_memory;
    bool use_all_gpus;
    uint64_t threads;
    uint64_t tile_size;
    uint64_t idle_release_ms, hang_timeout_ms, drain_timeout_ms;

    uint64_t handshake_timeout_ms, frame_timeout_ms, max_frame;
    uint64_t user_limits[RESOURCE_COUNT], total_limits[RESOURCE_COUNT];
    gid_t ipc_group; /* (gid_t)-1 if there is none */

    const char *file;
    bool wants_check, wants_help, wants_version;
    struct kept_text *kept; /* the file's values */
};

/* The defaults, then the file, then the flags. It lasts as long as the program does. */
bool config_parse(struct config *config, int argc, char **argv, struct error *error);

/* Whether the daemon may listen on this address. */
bool config_allows(const struct config *config, const char *address, struct error *error);

void config_print_help(FILE *out);
