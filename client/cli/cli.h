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
int command_graph(const struct arguments *arguments);
int command_bench(const struct arguments *arguments);

/* Print a message to stderr, and return the exit status. */
int complain(int status, const char *format, ...) __attribute__((format(printf, 2, 3)));
int complain_of_library(void);
int complain_of_file(const char *path, const char *problem);
/* Needs errno as the failed write left it. */
int complain_of_output(void);

/* Whether a call of the library returned success. If not, its cause becomes `error`. */
bool succeeds(int status, struct error *error);
