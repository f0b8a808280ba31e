/* TLS 1.3 under a key that both sides hold. A key's file is 64 hex digits on one line. */
#pragma once

#include <openssl/ssl.h>
#include <sys/types.h>
#include <sys/uio.h>

#include "protocol/error.h"

enum {
    /* Encrypting this much takes about 0.1 ms, after which other connections get their turn. */
    TLS_BYTES_PER_CALL = 256 << 10
};

enum tls_role {
    TLS_CLIENT,
    TLS_SERVER
};

/* Never overwrites a file. */
bool tls_key_generate(const char *path, struct error *error);

/* Free it with tls_context_free, after its connections. */
SSL_CTX *tls_context_new(const char *key_file, enum tls_role role, struct error *error);
void tls_context_free(SSL_CTX *context);

/* The connection then never blocks, raises no SIGPIPE, and leaves the socket open. */
bool tls_attach_socket(SSL *tls, int socket);

/* Whether the finished handshake proved that the other side has the key. */
bool tls_is_authenticated(const SSL *tls);

/* Each returns how many bytes it moved, 0 if the socket must get ready first, or -1 if the
 * connection is over. A read that is not short may leave bytes behind that polling does not show.
 * After a short write, the next must begin with the very bytes that did not move. */
ssize_t tls_read(SSL *tls, void *bytes, size_t size);
ssize_t tls_write(SSL *tls, const struct iovec *parts, size_t count);
