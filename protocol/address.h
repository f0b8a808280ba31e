/* Addresses as users write them: unix:PATH or tcp:HOST:PORT. */
#pragma once

#include <stdbool.h>
#include <sys/un.h>

#include "protocol/error.h"

/* The default socket, under $XDG_RUNTIME_DIR or /run. */
#define DEFAULT_SOCKET "gpuchunk/gpuchunk.sock"

enum {
    DEFAULT_ADDRESS_LIMIT = 2,
    DEFAULT_ADDRESS_SIZE = 300,
};

/* Lists where that socket may be, the user's own first, and returns how many places there are. A
 * path may be too long to parse. */
int address_list_defaults(char texts[DEFAULT_ADDRESS_LIMIT][DEFAULT_ADDRESS_SIZE]);

struct address {
    bool is_tcp;
    struct sockaddr_un local;
    char host[256]; /* an IPv6 address loses its brackets */
    char port[6];
};

bool address_parse(const char *text, struct address *address, struct error *error);
