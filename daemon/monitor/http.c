#include "daemon/monitor/http.h"

#include <limits.h>
#include <microhttpd.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "daemon/log.h"
#include "daemon/monitor/metrics.h"

enum {
    CONNECTION_LIMIT = 256,
    CONNECTIONS_PER_HOST = 32,
    IDLE_SECONDS = 10
};

/* Returns the status code. */
static unsigned write_page(struct monitor *monitor, const char *method, const char *path,
                           FILE *out) {
    if (strcmp(method, MHD_HTTP_METHOD_GET) != 0 && strcmp(method, MHD_HTTP_METHOD_HEAD) != 0)
        return MHD_HTTP_METHOD_NOT_ALLOWED;
    if (strcmp(path, "/metrics") == 0) {
        metrics_write(monitor, out);
        return MHD_HTTP_OK;
    }
    if (strcmp(path, "/healthz") != 0) {
        (void)fputs("There are only /metrics and /healthz.\n", out);
        return MHD_HTTP_NOT_FOUND;
    }
    struct health health = monitor_health(monitor);
    (void)fprintf(out, "%s%s%s\n", health.word, *health.reason ? ": " : "", health.reason);
    return health.is_serving ? MHD_HTTP_OK : MHD_HTTP_SERVICE_UNAVAILABLE;
}

static enum MHD_Result on_request(void *monitor, struct MHD_Connection *connection,
                                  const char *path, const char *method, const char *version,
                                  const char *upload,
                                  size_t *upload_size, // NOLINT(readability-non-const-parameter)
                                  void **state) {
    (void)version, (void)upload, (void)upload_size, (void)state;
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        return MHD_NO;
    unsigned status = write_page(monitor, method, path, out);
    bool is_whole = !ferror(out);
    is_whole &= fclose(out) == 0;
    struct MHD_Response *response =
        is_whole ? MHD_create_response_from_buffer(size, text, MHD_RESPMEM_MUST_COPY) : NULL;
    free(text);
    if (!response)
        return MHD_NO;
    (void)MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE,
                                  "text/plain; version=0.0.4; charset=utf-8");
    enum MHD_Result result = MHD_queue_response(connection, status, response);
    MHD_destroy_response(response);
    return result;
}

/* The library's own accepting spins when there is no descriptor to accept with. */
static void on_client(void *context, int socket) {
    struct http *http = context;
    /* A connection that is added past the library's own limit hangs its thread for good. */
    if (MHD_get_daemon_info(http->server, MHD_DAEMON_INFO_CURRENT_CONNECTIONS)->num_connections >=
        CONNECTION_LIMIT) {
        close(socket);
        return;
    }
    struct sockaddr_storage peer = {0};
    socklen_t size = sizeof peer;
    (void)getpeername(socket, (struct sockaddr *)&peer, &size);
    (void)MHD_add_connection(http->server, socket, (struct sockaddr *)&peer, size);
}

bool http_start(struct http *http, const char *place, struct monitor *monitor, uv_loop_t *loop,
                struct error *error) {
    char address[sizeof http->listener.name];
    (void)snprintf(address, sizeof address, "tcp:%s", place);
    if (!listener_bind(&http->listener, address, error))
        return false;
    http->server = MHD_start_daemon(
        MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_NO_LISTEN_SOCKET | MHD_USE_ITC, 0, NULL, NULL,
        on_request, monitor, MHD_OPTION_CONNECTION_LIMIT, (unsigned)INT_MAX,
        MHD_OPTION_PER_IP_CONNECTION_LIMIT, (unsigned)CONNECTIONS_PER_HOST,
        MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS, MHD_OPTION_END);
    if (!http->server) {
        listener_close(&http->listener);
        return FAIL(error, ERROR_INTERNAL, "cannot start the server for metrics");
    }
    http->listener.on_client = on_client;
    http->listener.context = http;
    listener_start(&http->listener, loop);
    log_line(LOG_INFO, "serving metrics on %s", http->listener.name + strlen("tcp:"));
    return true;
}

void http_stop(struct http *http) {
    if (!http->server)
        return;
    listener_close(&http->listener);
    MHD_stop_daemon(http->server);
}
