/* gpuchunk status. It always names an address, since with none the library would start a private
 * daemon, whose health says nothing of the service's. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "client/cli/commands.h"
#include "client/cli/complain.h"
#include "client/cli/connect.h"
#include "client/cli/record.h"
#include "protocol/address.h"
#include "protocol/util.h"

static int print_status(enum format format, const char *address, const gpuchunk_status *status) {
    const struct cell cells[] = {
        {"address", CELL_TEXT, .text = address},
        {"release", CELL_TEXT, .text = status->release},
        {"health", CELL_TEXT, .text = status->health},
        {"reason", CELL_TEXT, .text = status->reason},
        {"uptime_seconds", CELL_TALLY, .count = status->uptime_ms / 1000},
        {"connections", CELL_TALLY, .count = status->connections},
        {"jobs_active", CELL_TALLY, .count = status->jobs_active},
        {"jobs_done", CELL_TALLY, .count = status->jobs_done},
        {"jobs_failed", CELL_TALLY, .count = status->jobs_failed},
        {"input_bytes", CELL_BYTES, .count = status->input_bytes},
    };
    record_print(format, cells, COUNT_OF(cells), true);
    if (strcmp(status->health, "ok") == 0 || strcmp(status->health, "degraded") == 0)
        return 0;
    (void)fflush(stdout);
    return complain(EXIT_FAILURE, "the daemon is not serving");
}

/* Returns the exit status, or -1 if `may_be_absent` and nothing listens there. */
static int ask(const struct arguments *arguments, const char *address, bool may_be_absent) {
    gpuchunk_client_settings settings = arguments->connection;
    settings.address = address;
    settings.retries = GPUCHUNK_NO_RETRIES;
    gpuchunk_client *client;
    int opened = gpuchunk_client_open_with(&settings, &client);
    if (opened < 0)
        return may_be_absent && opened == -ECONNREFUSED ? -1 : complain_of_connection();
    gpuchunk_status *status = NULL;
    int outcome = gpuchunk_status_get(client, &status) < 0
                      ? complain_of_library()
                      : print_status(arguments->format, address, status);
    gpuchunk_status_free(status);
    gpuchunk_client_close(client);
    return outcome;
}

int command_status(const struct arguments *arguments) {
    const char *given = arguments->connection.address;
    const char *inherited = getenv("GPUCHUNK_ADDRESS");
    if (given || (inherited && *inherited))
        return ask(arguments, given ? given : inherited, false);
    char texts[DEFAULT_ADDRESS_LIMIT][DEFAULT_ADDRESS_SIZE];
    for (int i = 0, count = address_list_defaults(texts); i < count; i++) {
        bool fits = address_parse(texts[i], &(struct address){0}, &(struct error){0});
        int status = fits ? ask(arguments, texts[i], true) : -1;
        if (status >= 0)
            return status;
    }
    return complain(EXIT_FAILURE, "no daemon is running: none listens at " DEFAULT_SOCKET
                                  " under $XDG_RUNTIME_DIR or /run");
}
