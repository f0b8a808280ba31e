#include "protocol/tls.h"

#include <errno.h>
#include <fcntl.h>
#include <openssl/err.h>
#include <openssl/rand.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "protocol/util.h"

#define IDENTITY "gpuchunk"
enum {
    KEY_BYTES = 32,
    RECORD_BYTES = SSL3_RT_MAX_PLAIN_LENGTH,
};

bool tls_key_generate(const char *path, struct error *error) {
    uint8_t key[KEY_BYTES];
    char text[2 * KEY_BYTES + 1];
    if (RAND_priv_bytes(key, sizeof key) != 1 ||
        !OPENSSL_buf2hexstr_ex(text, sizeof text, NULL, key, sizeof key, '\0'))
        return FAIL(error, ERROR_INTERNAL, "the system gives no random bytes");
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    bool ok = fd >= 0 && dprintf(fd, "%s\n", text) > 0 && fsync(fd) == 0;
    if (!ok)
        error_set(error, ERROR_IO, "cannot create %.160s: %s", path, strerror(errno));
    if (fd >= 0)
        close(fd);
    if (fd >= 0 && !ok)
        (void)unlink(path);
    return ok;
}

static bool read_key(const char *path, uint8_t key[KEY_BYTES], struct error *error) {
    FILE *file = fopen(path, "re");
    if (!file)
        return FAIL(error, ERROR_BAD_PARAMETER, "cannot read the key file %.160s: %s", path,
                    strerror(errno));
    char text[2 * KEY_BYTES + 1];
    char surplus = 0;
    size_t size = 0;
    bool ok = fscanf(file, "%64s %c", text, &surplus) == 1 &&
              OPENSSL_hexstr2buf_ex(key, KEY_BYTES, &size, text, '\0') && size == KEY_BYTES;
    (void)fclose(file);
    return ok ||
           FAIL(error, ERROR_BAD_PARAMETER,
                "%.160s is not a key of 64 hex digits: make one with 'gpuchunk keygen'", path);
}

static unsigned find_key(SSL *tls, const char *identity, unsigned char *key, unsigned room) {
    if (!identity || strcmp(identity, IDENTITY) != 0 || room < KEY_BYTES)
        return 0;
    memcpy(key, SSL_CTX_get_app_data(SSL_get_SSL_CTX(tls)), KEY_BYTES);
    return KEY_BYTES;
}

static unsigned offer_key(SSL *tls, const char *hint, char *identity, unsigned identity_room,
                          unsigned char *key, unsigned room) {
    (void)hint;
    (void)snprintf(identity, identity_room, IDENTITY);
    return find_key(tls, identity, key, room);
}

static int note_outcome(BIO *bio, int direction, ssize_t moved) {
    BIO_clear_retry_flags(bio);
    if (moved < 0 && (errno == EAGAIN || errno == EINTR))
        BIO_set_flags(bio, direction | BIO_FLAGS_SHOULD_RETRY);
    return (int)moved;
}

static int send_quietly(BIO *bio, const char *bytes, int size) {
    int socket = (int)BIO_get_fd(bio, NULL);
    return note_outcome(bio, BIO_FLAGS_WRITE,
                        send(socket, bytes, (size_t)size, MSG_DONTWAIT | MSG_NOSIGNAL));
}

static int receive(BIO *bio, char *bytes, int size) {
    int socket = (int)BIO_get_fd(bio, NULL);
    return note_outcome(bio, BIO_FLAGS_READ, recv(socket, bytes, (size_t)size, MSG_DONTWAIT));
}

static BIO_METHOD *quiet_socket;

/* OpenSSL's own socket calls write(), which raises SIGPIPE. */
static void make_quiet_socket(void) {
    quiet_socket = BIO_meth_new(BIO_TYPE_SOCKET, "quiet socket");
    if (!quiet_socket)
        return;
    BIO_meth_set_write(quiet_socket, send_quietly);
    BIO_meth_set_read(quiet_socket, receive);
    BIO_meth_set_ctrl(quiet_socket, BIO_meth_get_ctrl(BIO_s_socket()));
    BIO_meth_set_create(quiet_socket, BIO_meth_get_create(BIO_s_socket()));
    BIO_meth_set_destroy(quiet_socket, BIO_meth_get_destroy(BIO_s_socket()));
}

/* It is made only once, so a context that lacks it could never serve a connection. */
static const BIO_METHOD *find_quiet_socket(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_quiet_socket);
    return quiet_socket;
}

static bool configure(SSL_CTX *context, enum tls_role role) {
    if (role == TLS_SERVER) {
        SSL_CTX_set_psk_server_callback(context, find_key);
    } else {
        SSL_CTX_set_psk_client_callback(context, offer_key);
        /* With nothing trusted, this refuses a server that shows a certificate and not the key. */
        SSL_CTX_set_verify(context, SSL_VERIFY_PEER, NULL);
    }
    SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
    SSL_CTX_set_mode(context, SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER | SSL_MODE_ENABLE_PARTIAL_WRITE);
    SSL_CTX_set_read_ahead(context, 1);
    SSL_CTX_set_default_read_buffer_len(context, 64 * KIB);
    return find_quiet_socket() && SSL_CTX_set_min_proto_version(context, TLS1_3_VERSION) &&
           SSL_CTX_set_ciphersuites(context, "TLS_AES_128_GCM_SHA256") &&
           SSL_CTX_set_num_tickets(context, 0);
}

SSL_CTX *tls_context_new(const char *key_file, enum tls_role role, struct error *error) {
    uint8_t *key = OPENSSL_malloc(KEY_BYTES);
    SSL_CTX *context = SSL_CTX_new(role == TLS_SERVER ? TLS_server_method() : TLS_client_method());
    bool ok = (key && context && configure(context, role) && SSL_CTX_set_app_data(context, key)) ||
              FAIL(error, ERROR_INTERNAL, "cannot set up TLS 1.3");
    if (ok && read_key(key_file, key, error))
        return context;
    OPENSSL_clear_free(key, KEY_BYTES);
    SSL_CTX_free(context);
    ERR_clear_error();
    return NULL;
}

void tls_context_free(SSL_CTX *context) {
    if (context)
        OPENSSL_clear_free(SSL_CTX_get_app_data(context), KEY_BYTES);
    SSL_CTX_free(context);
}

bool tls_attach_socket(SSL *tls, int socket) {
    BIO *bio = find_quiet_socket() ? BIO_new(quiet_socket) : NULL;
    if (!bio)
        return false;
    BIO_set_fd(bio, socket, BIO_NOCLOSE);
    SSL_set_bio(tls, bio, bio);
    return true;
}

bool tls_is_authenticated(const SSL *tls) {
    return SSL_is_init_finished(tls) && SSL_session_reused(tls);
}

static bool must_wait(const SSL *tls) {
    int cause = SSL_get_error(tls, 0);
    ERR_clear_error();
    return cause == SSL_ERROR_WANT_READ || cause == SSL_ERROR_WANT_WRITE;
}

ssize_t tls_read(SSL *tls, void *bytes, size_t size) {
    ERR_clear_error();
    size_t total = 0;
    for (size_t moved = 0; total < size; total += moved)
        if (!SSL_read_ex(tls, (uint8_t *)bytes + total, size - total, &moved))
            return must_wait(tls) || total > 0 ? (ssize_t)total : -1;
    return (ssize_t)total;
}

/* Copies a record's worth from `skipped` bytes into the parts, so that small ones share it. */
static size_t gather(uint8_t record[RECORD_BYTES], const struct iovec *parts, size_t count,
                     size_t skipped) {
    size_t size = 0;
    for (size_t i = 0; i < count && size < RECORD_BYTES; i++) {
        size_t passed = min_u64(skipped, parts[i].iov_len);
        size_t taken = min_u64(parts[i].iov_len - passed, RECORD_BYTES - size);
        if (taken > 0)
            memcpy(record + size, (const uint8_t *)parts[i].iov_base + passed, taken);
        skipped -= passed;
        size += taken;
    }
    return size;
}

ssize_t tls_write(SSL *tls, const struct iovec *parts, size_t count) {
    ERR_clear_error();
    uint8_t record[RECORD_BYTES];
    size_t total = 0;
    for (size_t moved = 0; total < TLS_BYTES_PER_CALL; total += moved) {
        size_t size = gather(record, parts, count, total);
        if (size == 0)
            break;
        if (!SSL_write_ex(tls, record, size, &moved))
            return must_wait(tls) ? (ssize_t)total : -1;
    }
    return (ssize_t)total;
}
