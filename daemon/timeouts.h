/* A connection's clock: it expels a client that stops halfway, and sends heartbeats. */
#pragma once

#include <stdint.h>

struct connection;

/* Times are the loop's, in milliseconds. */
struct timeouts {
    uint64_t opened_at;
    uint64_t heard_at;     /* or when the daemon was last the one holding things up */
    uint64_t quiet_since;  /* while replies are owed and none is on its way; else 0 */
    uint64_t heartbeat_ms; /* 0 unless the client asks */
    uint64_t armed_for;    /* 0 if the timer is not running */
};

/* Makes sure that the timer of an open connection fires in time. It may also fire for nothing. */
void timeouts_arm(struct connection *connection);
