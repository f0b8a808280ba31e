/* Each side must prove that it has the key. */
#include <netinet/in.h>
#include <openssl/ssl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "samples.h"

static void assert_denied(const char *address, const char *key_file, const char *words) {
    gpuchunk_client_settings settings = {address, .key_file = key_file};
    assert_fails(gpuchunk_client_open_with(&settings, &(gpuchunk_client *){NULL}), "denied", words);
    assert_false(gpuchunk_last_error()->retryable);
}

static void assert_opens(const char *address, const char *key_file) {
    gpuchunk_client *client = open_ok((gpuchunk_client_settings){address, .key_file = key_file});
    assert_serves(client);
    gpuchunk_client_close(client);
}

static void a_key_is_private_and_never_overwritten(void **state) {
    (void)state;
    struct stat file;
    assert_int_equal(stat(fixture.key_file, &file), 0);
    assert_int_equal(file.st_mode & 077, 0);
    assert_fails(gpuchunk_key_generate(fixture.key_file), "io", "exists");
    assert_opens(fixture.keyed_daemon.tcp, fixture.key_file);
}

static void a_wrong_key_is_refused_now_and_after_a_restart(void **state) {
    (void)state;
    char other[80];
    (void)snprintf(other, sizeof other, "%s-other", fixture.key_file);
    assert_ok(gpuchunk_key_generate(other));
    assert_denied(fixture.keyed_daemon.tcp, other, "refused the key");

    const char *keys[] = {other, NULL, fixture.key_file};
    for (size_t i = 0; i < COUNT(keys); i++) {
        fixture.keyed_daemon.settings.key_file = keys[i];
        daemon_restart(&fixture.keyed_daemon);
        if (keys[i] != fixture.key_file)
            finish_failing(start(fixture.tls, floats(samples, SMALL), NULL), "denied");
    }
    assert_serves(fixture.tls);
    unlink(other);
}

static void no_key_is_refused(void **state) {
    (void)state;
    assert_denied(fixture.keyed_daemon.tcp, NULL, "key");
}

static void a_plain_daemon_is_refused(void **state) {
    (void)state;
    assert_denied(fixture.daemon.tcp, fixture.key_file, "does not speak TLS");
}

static SSL_CTX *make_certified_context(void) {
    EVP_PKEY *key = EVP_EC_gen("P-256");
    X509 *certificate = X509_new();
    X509_gmtime_adj(X509_getm_notBefore(certificate), 0);
    X509_gmtime_adj(X509_getm_notAfter(certificate), 3600);
    X509_set_pubkey(certificate, key);
    assert_true(X509_sign(certificate, key, EVP_sha256()) > 0);
    SSL_CTX *context = SSL_CTX_new(TLS_server_method());
    assert_int_equal(SSL_CTX_use_cert_and_key(context, certificate, key, NULL, 1), 1);
    X509_free(certificate);
    EVP_PKEY_free(key);
    return context;
}

struct impostor {
    int listener;
    SSL *tls;
};

static void *pose_as_daemon(void *argument) {
    const struct impostor *impostor = argument;
    int fd = accept(impostor->listener, NULL, NULL);
    SSL_set_fd(impostor->tls, fd);
    SSL_accept(impostor->tls);
    close(fd);
    return NULL;
}

static void a_certificate_is_no_substitute(void **state) {
    (void)state;
    char address[64];
    SSL_CTX *context = make_certified_context();
    struct impostor impostor = {listen_on_loopback(address), SSL_new(context)};
    pthread_t thread;
    pthread_create(&thread, NULL, pose_as_daemon, &impostor);
    assert_denied(address, fixture.key_file, "does not have the key");
    pthread_join(thread, NULL);
    assert_false(SSL_is_init_finished(impostor.tls));
    close(impostor.listener);
    SSL_free(impostor.tls);
    SSL_CTX_free(context);
}

static void the_setting_comes_before_the_variable(void **state) {
    (void)state;
    setenv("GPUCHUNK_KEY_FILE", fixture.key_file, 1);
    assert_opens(fixture.keyed_daemon.tcp, NULL);
    assert_opens(fixture.daemon.tcp, "");
    unsetenv("GPUCHUNK_KEY_FILE");
}

static void a_key_file_is_read_only_for_tcp(void **state) {
    (void)state;
    assert_opens(fixture.keyed_daemon.local, "/absent");
    gpuchunk_client_settings settings = {fixture.daemon.tcp, .key_file = "/absent"};
    assert_fails(gpuchunk_client_open_with(&settings, &(gpuchunk_client *){NULL}), "bad_parameter",
                 "/absent");
}

static void a_host_serves(void **state) {
    const char *host = *state;
    if (*host == '[') {
        struct sockaddr_in6 local = {.sin6_family = AF_INET6, .sin6_addr = in6addr_loopback};
        int probe = socket(AF_INET6, SOCK_STREAM, 0);
        int status = bind(probe, (struct sockaddr *)&local, sizeof local);
        close(probe);
        if (status != 0)
            skip();
    }
    struct daemon daemon;
    daemon_start(&daemon, (struct daemon_settings){.host = host, .key_file = fixture.key_file});
    assert_opens(daemon.tcp, fixture.key_file);
    daemon_stop(&daemon, SIGTERM);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_key_is_private_and_never_overwritten),
        cmocka_unit_test(a_wrong_key_is_refused_now_and_after_a_restart),
        cmocka_unit_test(no_key_is_refused),
        cmocka_unit_test(a_plain_daemon_is_refused),
        cmocka_unit_test(a_certificate_is_no_substitute),
        cmocka_unit_test(the_setting_comes_before_the_variable),
        cmocka_unit_test(a_key_file_is_read_only_for_tcp),
        {"a host name serves", a_host_serves, NULL, NULL, "localhost"},
        {"IPv6 serves", a_host_serves, NULL, NULL, "[::1]"},
    };
    return cmocka_run_group_tests(tests, set_up_samples, tear_down_samples);
}
