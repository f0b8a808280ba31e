/* The commands, and what they share. */
#pragma once

#include "client/cli/arguments.h"

enum {
    EXIT_USAGE = 2
};

/* Each returns the exit status. */
int command_chunk(const struct arguments *arguments);
int command_devices(const struct arguments *arguments);
int command_status(const struct arguments *arguments);
int command_keygen(const struct arguments *arguments);
int command_plan(const struct arguments *arguments);
int command_graph(const struct arguments *arguments);
int command_bench(const struct arguments *arguments);

/* Returns 0, or complains and returns the exit status. */
int connect_to_daemon(const struct arguments *arguments, gpuchunk_client **client);

/* Print a message to stderr, and return the exit status. */
int complain(int status, const char *format, ...) __attribute__((format(printf, 2, 3)));
int complain_of_library(void);
int complain_of_connection(void);
int complain_of_file(const char *path, const char *problem);
/* These need errno as the failed call left it. */
int complain_of_output(void);
int complain_of_writing(const char *path);

/* Whether a call of the library returned success. If not, its cause becomes `error`. */
bool succeeds(int status, struct error *error);
