/* Opens the connection that the options ask for. */
#pragma once

#include "client/cli/arguments.h"

/* Returns 0, or complains and returns the exit status. */
int connect_to_daemon(const struct arguments *arguments, gpuchunk_client **client);
/* For a client that did not open. Returns the exit status. */
int complain_of_connection(void);
