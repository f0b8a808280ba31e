/* Finding a daemon, and starting a private one. */
#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "harness.h"

static int clear_environment(void **state) {
    (void)state;
    return unsetenv("GPUCHUNK_ADDRESS") || setenv("XDG_RUNTIME_DIR", fixture.daemon.folder, 1);
}

static void assert_serves(gpuchunk_client *client) {
    gpuchunk_device *devices;
    assert_ok(gpuchunk_devices_get(client, &devices));
    const gpuchunk_device *last = devices;
    while (last->next)
        last = last->next;
    assert_string_equal(last->device, "cpu");
    assert_true(last->valid && last->threads > 0);
    gpuchunk_devices_free(devices);
}

static void a_given_address_must_answer(void **state) {
    (void)state;
    char absent[80];
    (void)snprintf(absent, sizeof absent, "%s-absent", fixture.daemon.local);
    gpuchunk_client *client = NULL;
    assert_fails(gpuchunk_client_open(absent, &client), "unreachable", absent);
    assert_true(gpuchunk_last_error()->retryable);
    assert_fails(gpuchunk_client_open("socket", &client), "bad_parameter", "unix:PATH");
    setenv("GPUCHUNK_ADDRESS", absent, 1);
    assert_fails(gpuchunk_client_open(NULL, &client), "unreachable", absent);
    assert_null(client);
}

static void the_argument_comes_before_the_variable(void **state) {
    (void)state;
    setenv("GPUCHUNK_ADDRESS", fixture.daemon.tcp, 1);
    for (int is_given = 0; is_given < 2; is_given++) {
        gpuchunk_client *client;
        assert_ok(gpuchunk_client_open(is_given ? fixture.daemon.local : NULL, &client));
        assert_int_equal(gpuchunk_client_is_local(client), is_given);
        assert_serves(client);
        gpuchunk_client_close(client);
    }
}

/* The private daemon is this process's only child besides the fixture's. Returns 0 if there is
 * none, not even a zombie. */
static pid_t find_private_daemon(void) {
    glob_t processes;
    pid_t found = 0;
    assert_int_equal(glob("/proc/[0-9]*", 0, NULL, &processes), 0);
    for (size_t i = 0; i < processes.gl_pathc; i++) {
        pid_t pid = (pid_t)strtol(processes.gl_pathv[i] + sizeof "/proc", NULL, 10);
        if (pid != fixture.daemon.pid &&
            waitid(P_PID, (id_t)pid, &(siginfo_t){0}, WEXITED | WNOHANG | WNOWAIT) == 0)
            found = pid;
    }
    globfree(&processes);
    return found;
}

static void the_runtime_folder_comes_before_a_private_daemon(void **state) {
    (void)state;
    int folder = open(fixture.daemon.folder, O_RDONLY | O_CLOEXEC);
    assert_int_equal(mkdirat(folder, "gpuchunk", 0700), 0);
    assert_int_equal(symlinkat("../socket", folder, "gpuchunk/gpuchunk.sock"), 0);
    gpuchunk_client *client;
    assert_ok(gpuchunk_client_open(NULL, &client));
    unlinkat(folder, "gpuchunk/gpuchunk.sock", 0);
    unlinkat(folder, "gpuchunk", AT_REMOVEDIR);
    close(folder);
    assert_int_equal(find_private_daemon(), 0);
    assert_serves(client);
    gpuchunk_client_close(client);
}

static void a_private_daemon_keeps_to_itself(void **state) {
    (void)state;
    if (access("/run/gpuchunk/gpuchunk.sock", F_OK) == 0)
        skip(); /* the host's own daemon would be used */
    int ends[2];
    assert_int_equal(pipe2(ends, O_NONBLOCK), 0);
    gpuchunk_client *client;
    assert_ok(gpuchunk_client_open(NULL, &client));
    pid_t daemon = find_private_daemon();
    assert_true(daemon > 0);
    assert_int_equal(getsid(daemon), daemon);
    close(ends[1]);
    assert_int_equal(read(ends[0], &(char){0}, 1), 0); /* so the daemon has no copy */
    close(ends[0]);
    assert_serves(client);
    gpuchunk_client_close(client);
    assert_int_equal(find_private_daemon(), 0);
}

static int count_descriptors(int flags) {
    int count = 0;
    for (int fd = 0; fd < 256; fd++)
        count += fcntl(fd, F_GETFD) == flags;
    return count;
}

static void descriptors_are_neither_inherited_nor_leaked(void **state) {
    (void)state;
    int inheritable = count_descriptors(0);
    int others = count_descriptors(FD_CLOEXEC);
    gpuchunk_client *client;
    gpuchunk_buffer *buffer;
    assert_ok(gpuchunk_client_open(fixture.daemon.local, &client));
    assert_ok(gpuchunk_client_fd(client));
    assert_ok(gpuchunk_buffer_new(client, 4096, &buffer));
    gpuchunk_options *options = window_on("cpu");
    int fd = make_file("four", 4, 0);
    gpuchunk_result_free(
        run_ok(client, options, (gpuchunk_input){"u8", GPUCHUNK_FILE, fd, .size = 4}));
    close(fd);
    assert_int_equal(count_descriptors(0), inheritable);
    gpuchunk_options_free(options);
    gpuchunk_buffer_free(buffer);
    gpuchunk_client_close(client);
    assert_int_equal(count_descriptors(FD_CLOEXEC), others);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(a_given_address_must_answer, clear_environment),
        cmocka_unit_test_setup(the_argument_comes_before_the_variable, clear_environment),
        cmocka_unit_test_setup(the_runtime_folder_comes_before_a_private_daemon, clear_environment),
        cmocka_unit_test_setup(a_private_daemon_keeps_to_itself, clear_environment),
        cmocka_unit_test(descriptors_are_neither_inherited_nor_leaked),
    };
    return cmocka_run_group_tests(tests, set_up_default_tiles, tear_down);
}
