/* How a TLS connection ends, where the end comes in the same read as the last bytes. */
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

#include "daemon/channel.h"
#include "tests/unit/unit.h"

static void assert_end_is_found(bool is_orderly) {
    char folder[] = "/tmp/gpuchunk-test-XXXXXX";
    char key_file[64];
    struct error error;
    assert_non_null(mkdtemp(folder));
    (void)snprintf(key_file, sizeof key_file, "%s/key", folder);
    assert_true(tls_key_generate(key_file, &error));
    SSL_CTX *contexts[] = {tls_context_new(key_file, TLS_CLIENT, &error),
                           tls_context_new(key_file, TLS_SERVER, &error)};
    assert_int_equal(unlink(key_file) | rmdir(folder), 0);

    int ends[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    SSL *client = SSL_new(contexts[0]);
    struct channel channel;
    assert_true(tls_attach_socket(client, ends[0]));
    assert_true(channel_init(&channel, ends[1], &(struct peer){0}, contexts[1]));
    char bytes[64];
    while (!tls_is_authenticated(channel.tls)) {
        (void)SSL_connect(client);
        assert_int_equal(channel_read(&channel, bytes, sizeof bytes), CHANNEL_WOULD_BLOCK);
    }

    assert_int_equal(tls_write(client, &(struct iovec){"last", 4}, 1), 4);
    static const char forged_record[5 + 32] = {23, 3, 3, 0, 32};
    if (is_orderly)
        assert_int_equal(SSL_shutdown(client), 0);
    else
        assert_int_equal(write(ends[0], forged_record, sizeof forged_record), sizeof forged_record);
    assert_int_equal(channel_read(&channel, bytes, sizeof bytes), 4);
    assert_true(channel.may_hold_bytes); /* the socket is empty, so nothing else would tell */
    assert_int_equal(channel_read(&channel, bytes, sizeof bytes), CHANNEL_CLOSED);

    channel_close(&channel);
    SSL_free(client);
    close(ends[0]);
    tls_context_free(contexts[0]);
    tls_context_free(contexts[1]);
}

TEST(a_notice_of_closing_is_not_missed) {
    assert_end_is_found(true);
}

TEST(a_damaged_record_is_not_missed) {
    assert_end_is_found(false);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_notice_of_closing_is_not_missed),
        cmocka_unit_test(a_damaged_record_is_not_missed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
