/* The commands, and what they share. */
#pragma once

#include "client/cli/arguments.h"

enum {
    EXIT_USAGE = 2
};

/* Each returns the exit status. */
int command_chunk(const struct arguments *arguments);
int command_devices(const struct arguments *arguments);
int command_plan(const struct arguments *arguments);
int command_bench(const struct arguments *arguments);

/* Print a message to stderr, and return `status`. */
int complain(int status, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* The same for the library's last error. `file` is what the job was about, or NULL. */
int complain_of_library(const char *file);
