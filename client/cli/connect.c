#include "client/cli/connect.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "client/cli/complain.h"

int complain_of_connection(void) {
    const gpuchunk_error *error = gpuchunk_last_error();
    /* A wrong key has the same code. */
    if (error->number == EACCES && strstr(error->message, "connect to unix:"))
        return complain(EXIT_FAILURE,
                        "%s\nThe system's socket is open to the group gpuchunk: run 'sudo usermod "
                        "-aG gpuchunk $USER', and log in again.",
                        error->message);
    return complain_of_library();
}

int connect_to_daemon(const struct arguments *arguments, gpuchunk_client **client) {
    return gpuchunk_client_open_with(&arguments->connection, client) < 0 ? complain_of_connection()
                                                                         : 0;
}
