#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/bench/bench.h"

void service_start(struct service *service, ...) {
    static int started;
    (void)snprintf(service->local, sizeof service->local, "unix:/tmp/gpuchunk-bench-%d-%d.sock",
                   getpid(), started++);
    char *arguments[16] = {"gpuchunkd", "--listen",        service->local,
                           "--listen",  "tcp:127.0.0.1:0", "--allow-plain-tcp"};
    va_list more;
    va_start(more, service);
    for (int i = 6; (arguments[i] = va_arg(more, char *)); i++) {
    }
    va_end(more);

    int log[2];
    if (pipe(log) != 0 || (service->pid = fork()) < 0)
        die("cannot start the daemon");
    if (service->pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGTERM);
        dup2(log[1], STDERR_FILENO);
        close(log[0]);
        execvp(arguments[0], arguments);
        _exit(EXIT_FAILURE);
    }
    close(log[1]);
    FILE *lines = fdopen(log[0], "r");
    char line[512] = "is it on PATH?";
    int port = 0;
    /* NOLINTNEXTLINE(cert-err34-c): the daemon prints a valid port */
    while (sscanf(line, "gpuchunkd: listening on tcp:127.0.0.1:%d", &port) != 1)
        if (!fgets(line, sizeof line, lines))
            die("gpuchunkd did not start: %s", line);
    (void)fclose(lines);
    (void)snprintf(service->tcp, sizeof service->tcp, "tcp:127.0.0.1:%d", port);
    must(gpuchunk_client_open(service->local, &service->client));
}

void service_stop(struct service *service) {
    gpuchunk_client_close(service->client);
    int status = 0;
    kill(service->pid, SIGTERM);
    if (waitpid(service->pid, &status, 0) < 0 || status != 0)
        die("gpuchunkd ended with status %d", status);
}
