/* Checks a frame's header, and hands it to whatever handles its op. */
#pragma once

#include "daemon/connection.h"

/* Returns the id of the job that the payload is for, or 0. */
uint64_t dispatch(struct connection *connection, const uint8_t *header, struct frame_prefix prefix);
