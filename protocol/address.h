/* Addresses as users write them: unix:PATH or tcp:HOST:PORT. */
#pragma once

#include <stdbool.h>
#include <sys/un.h>

#include "protocol/error.h"

/* The default socket, under $XDG_RUNTIME_DIR or /run. */
#define DEFAULT_SOCKET "gpuchunk/gpuchunk.sock"

struct address {
    bool is_tcp;
    struct sockaddr_un local;
    char host[256]; /* an IPv6 address loses its brackets */
    char port[6];
};

bool address_parse(const char *text, struct address *address, struct error *error);
