/* `devices` and `plan`: questions about the pool. */
#pragma once

#include "daemon/connection.h"

bool query_start(struct connection *connection, const struct message *message, struct error *error);
