/* Finding a daemon, and starting a private one. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "samples.h"

static void assert_lists_the_cpu(gpuchunk_client *client) {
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
        assert_lists_the_cpu(client);
        gpuchunk_client_close(client);
    }
}

static void the_runtime_folder_comes_before_a_private_daemon(void **state) {
    (void)state;
    int folder = open(fixture.daemon.folder, O_RDONLY | O_CLOEXEC);
    assert_int_equal(mkdirat(folder, "gpuchunk", 0700), 0);
    assert_int_equal(symlinkat("../socket", folder, "gpuchunk/gpuchunk.sock"), 0);
    gpuchunk_client *client;
    assert_ok(gpuchunk_client_open_with(&(gpuchunk_client_settings){.retries = 1}, &client));
    unlinkat(folder, "gpuchunk/gpuchunk.sock", 0);
    unlinkat(folder, "gpuchunk", AT_REMOVEDIR);
    close(folder);
    assert_lists_the_cpu(client);
    daemon_restart(&fixture.daemon);
    assert_fails(gpuchunk_status_get(client, &(gpuchunk_status *){NULL}), "unreachable",
                 "gpuchunk/gpuchunk.sock");
    assert_int_equal(find_private_daemon(), 0);
    gpuchunk_client_close(client);
}

static void a_private_daemon_keeps_to_itself(void **state) {
    (void)state;
    need_no_daemon_on_the_host();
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
    assert_lists_the_cpu(client);
    gpuchunk_client_close(client);
    assert_int_equal(find_private_daemon(), 0);
}

static void a_private_daemon_is_started_again(void **state) {
    (void)state;
    need_no_daemon_on_the_host();
    gpuchunk_client *client = open_ok((gpuchunk_client_settings){0});
    gpuchunk_input input = in_buffer(client, SMALL);
    for (int round = 0; round < 3; round++) {
        pid_t daemon = find_private_daemon();
        assert_true(daemon > 0);
        freeze(daemon);
        gpuchunk_job *job = start(client, input, NULL);
        kill(daemon, SIGKILL);
        finish_with(job, small_cuts);
        assert_int_not_equal(find_private_daemon(), daemon);
    }
    gpuchunk_buffer_free(input.buffer);
    gpuchunk_client_close(client);
    assert_int_equal(find_private_daemon(), 0);
}

static void a_frozen_private_daemon_holds_up_neither_a_job_nor_closing(void **state) {
    (void)state;
    need_no_daemon_on_the_host();
    gpuchunk_client *client = open_persistently((gpuchunk_client_settings){.timeout_ms = 3000});
    freeze(find_private_daemon());
    assert_serves(client);
    freeze(find_private_daemon());
    gpuchunk_client_close(client);
    assert_int_equal(find_private_daemon(), 0);
}

static void a_relative_path_outlasts_a_change_of_folder(void **state) {
    (void)state;
    int home = open(".", O_RDONLY | O_CLOEXEC);
    assert_int_equal(chdir(fixture.daemon.folder), 0);
    gpuchunk_client *client = open_ok((gpuchunk_client_settings){.address = "unix:socket"});
    assert_int_equal(fchdir(home), 0);
    close(home);
    daemon_restart(&fixture.daemon);
    assert_serves(client);
    gpuchunk_client_close(client);
}

static void bad_settings(void **state) {
    (void)state;
    const struct {
        gpuchunk_client_settings settings;
        const char *words;
    } cases[] = {
        {{.timeout_ms = 99}, "at least 100 ms"},
        {{.retries = -2}, "-2 retries"},
        {{.reserved = {0, 1}}, "reserved"},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_fails(gpuchunk_client_open_with(&cases[i].settings, &(gpuchunk_client *){NULL}),
                     "bad_parameter", cases[i].words);
}

static void the_status_counts_jobs(void **state) {
    (void)state;
    gpuchunk_status *before;
    gpuchunk_status *after;
    assert_ok(gpuchunk_status_get(fixture.tls, &before));
    assert_serves(fixture.tls);
    assert_ok(gpuchunk_status_get(fixture.tls, &after));
    assert_string_equal(after->release, gpuchunk_version());
    assert_string_equal(after->health, "ok");
    assert_true(after->connections >= 1); /* it may not have seen earlier ones close */
    assert_int_equal(after->jobs_done, before->jobs_done + 1);
    assert_int_equal(after->input_bytes, before->input_bytes + SMALL * sizeof(float));
    gpuchunk_status_free(before);
    gpuchunk_status_free(after);
}

/* A stream that has been written fails if its connection does. */
static void check_that_a_child_disturbs_nothing(gpuchunk_client_settings settings) {
    gpuchunk_client *client = open_ok(settings);
    assert_ok(gpuchunk_client_fd(client));
    gpuchunk_input input = floats(samples, SMALL);
    if (gpuchunk_client_is_local(client))
        input = in_buffer(client, SMALL);
    gpuchunk_job *job = start(client, stream, NULL);
    assert_ok(gpuchunk_job_write(job, samples, SMALL * sizeof(float)));
    pid_t child = fork();
    if (child == 0) {
        gpuchunk_result *result;
        bool is_refused = gpuchunk_run(client, options, &input, &result) == -EINVAL &&
                          gpuchunk_job_send(job, samples, 4) == -EINVAL &&
                          gpuchunk_job_write(job, samples, 4) == -EINVAL &&
                          gpuchunk_job_wait(job, GPUCHUNK_DONE, 0) == -EINVAL &&
                          gpuchunk_job_close(job) == -EINVAL &&
                          gpuchunk_job_take(job, &result) == -EINVAL &&
                          gpuchunk_job_finish(job, &result) == -EINVAL &&
                          gpuchunk_client_next(client, 0, &job) == -EINVAL &&
                          gpuchunk_client_fd(client) == -EINVAL;
        gpuchunk_job_cancel(job);
        gpuchunk_job_free(job);
        gpuchunk_buffer_free(input.buffer);
        gpuchunk_client_close(client);
        _exit(!is_refused);
    }
    int status = 0;
    waitpid(child, &status, 0);
    assert_int_equal(status, 0);
    assert_ok(gpuchunk_job_close(job));
    finish_with(poll_until_done(client), small_cuts);
    finish_with(start(client, input, NULL), small_cuts);
    gpuchunk_buffer_free(input.buffer);
    gpuchunk_client_close(client);
}

static void a_forked_child_disturbs_nothing(void **state) {
    (void)state;
    check_that_a_child_disturbs_nothing(
        (gpuchunk_client_settings){.address = fixture.daemon.local});
    check_that_a_child_disturbs_nothing(
        (gpuchunk_client_settings){fixture.keyed_daemon.tcp, .key_file = fixture.key_file});
    need_no_daemon_on_the_host();
    check_that_a_child_disturbs_nothing((gpuchunk_client_settings){0});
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
    daemon_restart(&fixture.daemon);
    int fd = make_file("four", 4, 0);
    gpuchunk_result_free(
        run_ok(client, options, (gpuchunk_input){"u8", GPUCHUNK_FILE, fd, .size = 4}));
    close(fd);
    assert_int_equal(count_descriptors(0), inheritable);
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
        cmocka_unit_test_setup(a_private_daemon_is_started_again, clear_environment),
        cmocka_unit_test_setup(a_frozen_private_daemon_holds_up_neither_a_job_nor_closing,
                               clear_environment),
        cmocka_unit_test_setup(a_forked_child_disturbs_nothing, clear_environment),
        cmocka_unit_test(a_relative_path_outlasts_a_change_of_folder),
        cmocka_unit_test(bad_settings),
        cmocka_unit_test(the_status_counts_jobs),
        cmocka_unit_test(descriptors_are_neither_inherited_nor_leaked),
    };
    return cmocka_run_group_tests(tests, set_up_samples, tear_down_samples);
}
