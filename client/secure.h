/* One TLS connection, made to behave like a socket that does not block. */
#pragma once

#include "protocol/tls.h"

/* A zeroed one is closed. */
struct secure {
    SSL *tls;
    bool wants_to_write; /* during the handshake */
    bool is_established;
    bool may_have_more; /* bytes have arrived that polling does not show */
    bool owes_byte;     /* see secure_send */
};

bool secure_open(struct secure *secure, SSL_CTX *context, int socket, struct error *error);
/* Sends nothing. */
void secure_close(struct secure *secure);

/* Goes as far as the socket allows. `peer` names the server in errors. */
bool secure_shake_hands(struct secure *secure, const char *peer, struct error *error);

/* Each returns a number of bytes, or a negative errno value. A read returns 0 at the end. */
ssize_t secure_receive(struct secure *secure, const struct iovec *parts, size_t count);
ssize_t secure_send(struct secure *secure, const struct iovec *parts, size_t count);
