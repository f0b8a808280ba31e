/* The private daemon. A pid is set to 0 once its process has been reaped. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "protocol/error.h"

/* Returns its socket, or -1. */
int private_daemon_start(pid_t *pid, struct error *error);
bool private_daemon_has_ended(pid_t *pid);
void private_daemon_kill(pid_t *pid);
/* Waits for it to exit, and kills it if that takes too long. One that will not die is forgotten. */
void private_daemon_reap(pid_t *pid, uint32_t patience_ms);
