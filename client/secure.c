#include "client/secure.h"

#include <errno.h>
#include <openssl/err.h>

#include "protocol/util.h"

/* Records go into a buffer with room for all that one tls_write makes, and are sent together. So
 * TLS never asks for the same bytes twice, which the caller may have taken back. */
#define WRITE_BUFFER_SIZE (TLS_BYTES_PER_CALL + 16 * KIB)

bool secure_open(struct secure *secure, SSL_CTX *context, int socket, struct error *error) {
    *secure = (struct secure){.tls = SSL_new(context)};
    return (secure->tls && tls_attach_socket(secure->tls, socket)) || FAIL_NO_MEMORY(error);
}

void secure_close(struct secure *secure) {
    SSL_free(secure->tls);
    *secure = (struct secure){0};
}

static bool buffer_writes(SSL *tls) {
    BIO *buffer = BIO_new(BIO_f_buffer());
    if (!buffer || BIO_set_write_buffer_size(buffer, WRITE_BUFFER_SIZE) != 1 ||
        !BIO_up_ref(SSL_get_rbio(tls))) {
        BIO_free(buffer);
        return false;
    }
    SSL_set0_wbio(tls, BIO_push(buffer, SSL_get_rbio(tls)));
    return true;
}

static bool refuse_impostor(const char *peer, struct error *error) {
    return FAIL(error, ERROR_DENIED, "the server at %s does not have the key", peer);
}

/* A connection that merely ends says nothing of the key: a full daemon closes it, as does a proxy
 * with no daemon behind it. */
static bool explain_handshake(int cause, const char *peer, struct error *error) {
    unsigned long failure = ERR_peek_error();
    int reason = ERR_GET_REASON(failure);
    ERR_clear_error();
    if (cause != SSL_ERROR_SSL || reason == SSL_R_UNEXPECTED_EOF_WHILE_READING)
        return FAIL(error, ERROR_DISCONNECTED, "%s closed the connection during the TLS handshake",
                    peer);
    if (reason == SSL_R_CERTIFICATE_VERIFY_FAILED)
        return refuse_impostor(peer, error);
    const char *detail = ERR_reason_error_string(failure);
    return FAIL(error, ERROR_DENIED, "the server at %s %s (%s)", peer,
                reason >= SSL_AD_REASON_OFFSET ? "refused the key"
                                               : "does not speak TLS, so it has no key",
                detail ? detail : "unknown cause");
}

bool secure_shake_hands(struct secure *secure, const char *peer, struct error *error) {
    ERR_clear_error();
    int cause = SSL_get_error(secure->tls, SSL_connect(secure->tls));
    secure->wants_to_write = cause == SSL_ERROR_WANT_WRITE;
    if (cause == SSL_ERROR_WANT_READ || cause == SSL_ERROR_WANT_WRITE)
        return true;
    if (cause != SSL_ERROR_NONE)
        return explain_handshake(cause, peer, error);
    if (!tls_is_authenticated(secure->tls))
        return refuse_impostor(peer, error);
    secure->may_have_more = SSL_has_pending(secure->tls);
    secure->is_established = buffer_writes(secure->tls);
    return secure->is_established || FAIL_NO_MEMORY(error);
}

ssize_t secure_receive(struct secure *secure, const struct iovec *parts, size_t count) {
    ssize_t total = 0;
    secure->may_have_more = true;
    for (size_t i = 0; i < count && secure->may_have_more; i++) {
        ssize_t size = tls_read(secure->tls, parts[i].iov_base, parts[i].iov_len);
        if (size < 0)
            return total;
        total += size;
        secure->may_have_more = (size_t)size == parts[i].iov_len;
    }
    return total > 0 ? total : -EAGAIN;
}

/* Returns 0, or a negative errno value. */
static int flush(SSL *tls) {
    BIO *buffer = SSL_get_wbio(tls);
    if (BIO_flush(buffer) == 1)
        return 0;
    return BIO_should_retry(buffer) ? -EAGAIN : -errno;
}

/* While the buffer holds records, the last byte that went into them is not counted as sent. The
 * caller so keeps coming back until the socket has them all. */
ssize_t secure_send(struct secure *secure, const struct iovec *parts, size_t count) {
    if (secure->owes_byte) {
        int status = flush(secure->tls);
        secure->owes_byte = status != 0;
        return status != 0 ? status : 1;
    }
    ssize_t size = tls_write(secure->tls, parts, count);
    if (size <= 0)
        return -EPROTO;
    secure->owes_byte = flush(secure->tls) != 0;
    size -= secure->owes_byte;
    return size > 0 ? size : -EAGAIN;
}
