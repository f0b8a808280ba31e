/* The daemon's settings. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/types.h>

#include "protocol/error.h"

enum {
    LISTENER_LIMIT = 16
};

struct address_list {
    const char *texts[LISTENER_LIMIT];
    int count;
};

struct config {
    struct address_list listen;
    bool allow_plain_tcp;
    uint64_t private_fd; /* 0 unless the daemon is private */

    const char *devices;
    uint64_t min_device_memory;
    bool use_all_gpus;
    uint64_t threads;
    uint64_t tile_size;
    uint64_t idle_release_ms, drain_timeout_ms;

    uint64_t max_jobs;
    uint64_t user_memory, user_attached_memory, user_pinned_memory;
    gid_t ipc_group; /* (gid_t)-1 if there is none */

    bool wants_help, wants_version;
};

/* Starts from the defaults. The strings stay those of `argv`. */
bool config_parse(struct config *config, int argc, char **argv, struct error *error);

void config_print_help(FILE *out);
