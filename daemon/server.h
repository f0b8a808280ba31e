/* The main thread: accepts clients, deals them out to the loops, and stops on a signal. */
#pragma once

#include "daemon/config.h"
#include "gpu/driver.h"
#include "protocol/tls.h"

/* Returns once the daemon has drained, or at once if it cannot start. A GPU fault is a failure. */
bool server_run(const struct config *config, SSL_CTX *tls, const struct driver *gpu_driver,
                struct error *error);
