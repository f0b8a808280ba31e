#include "protocol/address.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

int address_list_defaults(char texts[DEFAULT_ADDRESS_LIMIT][DEFAULT_ADDRESS_SIZE]) {
    const char *folders[DEFAULT_ADDRESS_LIMIT] = {secure_getenv("XDG_RUNTIME_DIR"), "/run"};
    int count = 0;
    for (int i = 0; i < DEFAULT_ADDRESS_LIMIT; i++)
        if (folders[i] && *folders[i])
            (void)snprintf(texts[count++], DEFAULT_ADDRESS_SIZE, "unix:%s/" DEFAULT_SOCKET,
                           folders[i]);
    return count;
}

static bool parse_unix(const char *path, struct address *address, struct error *error) {
    size_t length = strlen(path);
    if (length == 0 || length >= sizeof address->local.sun_path)
        return FAIL(error, ERROR_BAD_PARAMETER, "a socket's path must have 1 to %zu bytes: '%s'",
                    sizeof address->local.sun_path - 1, path);
    address->local.sun_family = AF_UNIX;
    memcpy(address->local.sun_path, path, length + 1);
    return true;
}

static bool parse_tcp(const char *host, struct address *address, struct error *error) {
    const char *colon = strrchr(host, ':');
    const char *port = colon ? colon + 1 : "";
    size_t digits = strspn(port, "0123456789");
    if (digits == 0 || digits > 5 || port[digits] != '\0' || strtol(port, NULL, 10) > 65535)
        return FAIL(error, ERROR_BAD_PARAMETER, "address 'tcp:%s' needs a port from 0 to 65535",
                    host);
    size_t length = (size_t)(colon - host);
    size_t bracket = length >= 2 && host[0] == '[' && host[length - 1] == ']';
    length -= 2 * bracket;
    if (length == 0 || length >= sizeof address->host)
        return FAIL(error, ERROR_BAD_PARAMETER, "address 'tcp:%s' needs a host", host);
    address->is_tcp = true;
    memcpy(address->host, host + bracket, length);
    memcpy(address->port, port, digits);
    return true;
}

bool address_parse(const char *text, struct address *address, struct error *error) {
    *address = (struct address){0};
    if (strncmp(text, "unix:", 5) == 0)
        return parse_unix(text + 5, address, error);
    if (strncmp(text, "tcp:", 4) == 0)
        return parse_tcp(text + 4, address, error);
    return FAIL(error, ERROR_BAD_PARAMETER, "address '%s' is neither unix:PATH nor tcp:HOST:PORT",
                text);
}
