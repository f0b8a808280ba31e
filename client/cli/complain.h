/* Tells the user what went wrong. */
#pragma once

#include "protocol/error.h"

enum {
    EXIT_USAGE = 2
};

/* Print a message to stderr, and return the exit status. */
int complain(int status, const char *format, ...) __attribute__((format(printf, 2, 3)));
int complain_of_library(void);
int complain_of_file(const char *path, const char *problem);
/* These need errno as the failed call left it. */
int complain_of_output(void);
int complain_of_writing(const char *path);

/* Whether a call of the library returned success. If not, its cause becomes `error`. */
bool succeeds(int status, struct error *error);
