/* Serves /metrics and /healthz, on a thread of its own. */
#pragma once

#include "daemon/listener.h"
#include "daemon/monitor/monitor.h"

struct http {
    struct listener listener;
    struct MHD_Daemon *server; /* null unless it has started */
};

/* `place` is HOST:PORT. The loop accepts the clients. */
bool http_start(struct http *http, const char *place, struct monitor *monitor, uv_loop_t *loop,
                struct error *error);
void http_stop(struct http *http);
