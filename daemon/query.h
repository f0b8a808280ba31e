/* `devices`, `plan` and `status`: questions about the pool and the daemon. */
#pragma once

#include "daemon/connection.h"

bool query_start(struct connection *connection, const struct message *message, struct error *error);

/* Answers at once and takes no quota, so that it works on a daemon that is full or draining. */
void query_status(struct connection *connection, uint64_t id);
