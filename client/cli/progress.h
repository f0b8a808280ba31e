/* A bar on stderr, if that is a terminal and the work takes a while. There is one for the program.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct source;

/* Call again if stdout is replaced. */
void progress_begin(void);
/* How long a poll may sleep: milliseconds, or -1 for ever. */
int progress_patience(void);
bool progress_is_due(void);
/* Amounts are bytes, and `total` is 0 if it is not known. */
void progress_show(uint64_t done, uint64_t total, const char *note);
/* Shows how far a file has been read, if that is due. */
void progress_follow(const struct source *source);

/* Call before anything else is written to the terminal. It is safe in a signal handler. */
void progress_erase(void);
/* Call before results go to stdout. */
void progress_make_way(bool ends_line);
