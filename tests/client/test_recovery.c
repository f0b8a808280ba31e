/* The daemon dies. Jobs that can be sent again are, and the rest fail in a way that says so. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include "samples.h"

static void each_source_is_sent_again(void **state) {
    (void)state;
    gpuchunk_input kept = in_buffer(fixture.local, SMALL);
    gpuchunk_input freed = in_buffer(fixture.local, SMALL);
    gpuchunk_input file = {"f32", GPUCHUNK_FILE, make_file(samples, kept.size, 0),
                           .size = kept.size};
    freeze(fixture.daemon.pid);
    gpuchunk_job *small[] = {
        start(fixture.local, kept, NULL),
        start(fixture.local, freed, NULL),
        start(fixture.local, file, NULL),
        start(fixture.local, floats(samples, SMALL), NULL),
        start(fixture.tcp, floats(samples, SMALL), NULL),
    };
    gpuchunk_job *half_sent = start(fixture.local, floats(samples, LARGE), NULL);
    gpuchunk_job *not_begun = start(fixture.local, floats(samples, SMALL), NULL);
    close(file.fd);
    gpuchunk_buffer_free(freed.buffer);
    /* With these, the library still needs none of the caller's memory. */
    assert_int_equal(gpuchunk_job_wait(small[0], GPUCHUNK_SENT, 0), GPUCHUNK_SENT);
    assert_int_equal(gpuchunk_job_wait(small[2], GPUCHUNK_SENT, 0), GPUCHUNK_SENT);
    assert_int_equal(gpuchunk_job_wait(small[3], GPUCHUNK_DONE, 0), 0);
    daemon_restart(&fixture.daemon);
    for (size_t i = 0; i < COUNT(small); i++)
        finish_with(small[i], small_cuts);
    finish_with(half_sent, large_cuts);
    finish_with(not_begun, small_cuts);
    gpuchunk_buffer_free(kept.buffer);
}

static void a_batch_with_flags_and_an_output_is_sent_again(void **state) {
    (void)state;
    const uint8_t weights[] = {5, 5, 5, 5, 5, 5, 5, 5};
    gpuchunk_input input = {"u8", .data = weights, .items = 2, .sizes = (uint64_t[]){3, 5},
                            .active_size = sizeof weights};
    gpuchunk_buffer *output;
    assert_ok(gpuchunk_buffer_new(fixture.local, 4096, &output));
    assert_ok(gpuchunk_buffer_new(fixture.local, sizeof weights, &input.active_buffer));
    memcpy(gpuchunk_buffer_data(input.active_buffer), (uint8_t[]){1, 1, 0, 0, 1, 1, 1, 1}, 8);
    gpuchunk_options *budget = method_on("budget", "cpu");
    assert_ok(gpuchunk_options_set_integer(budget, "budget", 10));
    assert_ok(gpuchunk_options_set_output(budget, output));
    daemon_restart(&fixture.daemon);
    gpuchunk_result *result = run_ok(fixture.local, budget, input);
    assert_same_ends(result, &(gpuchunk_result){5, 8, .ends = (uint64_t[]){2, 3, 2, 4, 5}});
    const uint64_t active[] = {2, 0, 1, 2, 1};
    assert_memory_equal(gpuchunk_result_column(result, "active")->data, active, sizeof active);
    gpuchunk_result_free(result);
    gpuchunk_options_free(budget);
    gpuchunk_buffer_free(input.active_buffer);
    gpuchunk_buffer_free(output);
}

static void a_descriptor_of_device_memory_is_attached_again(void **state) {
    (void)state;
    struct daemon daemon;
    daemon_start(&daemon, (struct daemon_settings){.program = "gpuchunkd-scripted"});
    gpuchunk_client *client = open_ok((gpuchunk_client_settings){.address = daemon.local});
    /* To the scripted GPU, a file is device memory. Only a job's first tile would fail. */
    gpuchunk_input input = {"f32", GPUCHUNK_BUFFER, .offset = 4096};
    int fd = make_file(samples, input.offset, 0);
    assert_ok(gpuchunk_buffer_from_cuda_fd(client, fd, input.offset, &input.buffer));
    close(fd);
    gpuchunk_options *any = window_on("auto");
    daemon_restart(&daemon);
    input.size = 4;
    assert_fails(gpuchunk_run(client, any, &input, &(gpuchunk_result *){NULL}), "bad_region",
                 "leaves");

    daemon.settings = (struct daemon_settings){.flags = {"--devices", "none"}};
    daemon_restart(&daemon);
    for (int i = 0; i < 2; i++)
        assert_fails(gpuchunk_run(client, any, &input, &(gpuchunk_result *){NULL}), "bad_region",
                     "GPU");
    assert_serves(client);
    gpuchunk_options_free(any);
    gpuchunk_buffer_free(input.buffer);
    gpuchunk_client_close(client);
    daemon_stop(&daemon, SIGTERM);
}

/* The input is larger than the daemon reads ahead, so the job has cuts and cannot have ended. */
static gpuchunk_job *start_until_news(gpuchunk_client *client, const float *many, size_t count) {
    gpuchunk_job *job = start(client, floats(many, count), NULL);
    gpuchunk_job *found = NULL;
    assert_int_equal(gpuchunk_client_next(client, -1, &found), 1);
    assert_ptr_equal(found, job);
    return job;
}

static void cuts_are_neither_repeated_nor_cut_short(void **state) {
    (void)state;
    const size_t count = 4 * (size_t)LARGE;
    float *many = make_samples(count, 3);
    gpuchunk_result *expected = run_ok(fixture.local, options, floats(many, count));
    gpuchunk_job *untouched = start_until_news(fixture.local, many, count);
    assert_int_equal(gpuchunk_job_wait(untouched, GPUCHUNK_DONE, 0), 0);
    daemon_restart(&fixture.daemon);
    finish_with(untouched, expected);

    gpuchunk_job *taken = start_until_news(fixture.local, many, count);
    gpuchunk_result *first;
    assert_ok(gpuchunk_job_take(taken, &first));
    gpuchunk_result_free(first);
    daemon_restart(&fixture.daemon);
    finish_failing(taken, "disconnected");

    gpuchunk_job *promised = start_until_news(fixture.local, many, count);
    assert_int_equal(gpuchunk_job_wait(promised, GPUCHUNK_READY, 0), GPUCHUNK_READY);
    daemon_restart(&fixture.daemon);
    finish_failing(promised, "disconnected");
    gpuchunk_result_free(expected);
    free(many);
}

static void input_that_was_given_back_is_not_read_again(void **state) {
    (void)state;
    assert_serves(fixture.local);
    float *own = make_samples(100, 2);
    freeze(fixture.daemon.pid);
    gpuchunk_job *released = start(fixture.local, floats(own, 100), NULL);
    gpuchunk_job *written = start(fixture.local, stream, NULL);
    gpuchunk_job *unwritten = start(fixture.local, stream, NULL);
    gpuchunk_job *cancelled = start(fixture.local, floats(samples, 100), NULL);
    assert_int_equal(gpuchunk_job_wait(released, GPUCHUNK_SENT, -1), GPUCHUNK_SENT);
    assert_ok(gpuchunk_job_write(written, own, 400));
    assert_ok(gpuchunk_job_cancel(cancelled));
    free(own);
    daemon_restart(&fixture.daemon);
    assert_ok(gpuchunk_job_write(unwritten, samples, SMALL * sizeof(float)));
    finish_with(unwritten, small_cuts);
    finish_failing(released, "disconnected");
    assert_fails(gpuchunk_job_write(written, samples, 4), "disconnected", "lost the daemon");
    assert_true(gpuchunk_last_error()->retryable);
    finish_failing(written, "disconnected");
    finish_failing(cancelled, "cancelled");
}

static void one_descriptor_serves_every_connection(void **state) {
    (void)state;
    int fd = gpuchunk_client_fd(fixture.tls);
    for (int round = 0; round < 2; round++) {
        freeze(fixture.keyed_daemon.pid);
        start(fixture.tls, floats(samples, LARGE), NULL);
        daemon_restart(&fixture.keyed_daemon);
        finish_with(poll_until_done(fixture.tls), large_cuts);
        assert_int_equal(gpuchunk_client_fd(fixture.tls), fd);
    }
    daemon_restart(&fixture.keyed_daemon);
    while (is_readable(fixture.tls, 10))
        assert_int_equal(gpuchunk_client_next(fixture.tls, 0, &(gpuchunk_job *){NULL}), 0);
}

static void threads_lose_nothing(void **state) {
    (void)state;
    gpuchunk_client *client =
        open_ok((gpuchunk_client_settings){fixture.daemon.local, .retries = 30});
    struct crowd crowd;
    crowd_start(&crowd, client);
    for (int round = 0; round < 4; round++) {
        crowd_wait(&crowd, 20);
        kill(fixture.daemon.pid, round % 2 ? SIGTERM : SIGKILL);
        waitpid(fixture.daemon.pid, NULL, 0);
        daemon_revive(&fixture.daemon);
    }
    crowd_wait(&crowd, 20);
    crowd_stop(&crowd);
    gpuchunk_client_close(client);
}

static void a_call_connects_while_another_thread_sleeps(void **state) {
    (void)state;
    gpuchunk_client *client = open_ok((gpuchunk_client_settings){.address = fixture.daemon.local});
    pthread_t sleeper = sleep_until_news(client);
    daemon_restart(&fixture.daemon);
    gpuchunk_result_free(run_ok(client, options, floats(samples, SMALL)));
    gpuchunk_job *job = start(client, floats(samples, SMALL), NULL);
    assert_ptr_equal(news_of(sleeper), job);
    finish_with(job, small_cuts);
    gpuchunk_client_close(client);
}

static int hang_up_on_all(int listener) {
    int count = 0;
    for (int fd; (fd = accept(listener, NULL, NULL)) >= 0; count++)
        close(fd);
    return count;
}

static void check_retries(int32_t setting, int connections) {
    struct daemon daemon;
    daemon_start(&daemon, (struct daemon_settings){0});
    gpuchunk_client *client = open_ok((gpuchunk_client_settings){daemon.local, .retries = setting});
    daemon_kill(&daemon);
    struct sockaddr_un local = {.sun_family = AF_UNIX};
    (void)snprintf(local.sun_path, sizeof local.sun_path, "%s/socket", daemon.folder);
    unlink(local.sun_path);
    int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    assert_int_equal(bind(listener, (struct sockaddr *)&local, sizeof local), 0);
    assert_int_equal(listen(listener, 8), 0);
    gpuchunk_job *job = start(client, floats(samples, SMALL), NULL);
    while (!(gpuchunk_job_wait(job, GPUCHUNK_DONE, 1) & GPUCHUNK_DONE))
        connections -= hang_up_on_all(listener);
    assert_int_equal(connections, 0);
    finish_failing(job, "disconnected");
    close(listener);

    finish_failing(start(client, floats(samples, SMALL), NULL), "unreachable");
    assert_true(gpuchunk_last_error()->retryable);
    daemon_revive(&daemon);
    assert_serves(client);
    gpuchunk_client_close(client);
    daemon_stop(&daemon, SIGTERM);
}

static void retries_are_bounded(void **state) {
    (void)state;
    check_retries(GPUCHUNK_NO_RETRIES, 0);
    check_retries(1, 1);
    check_retries(3, 3);
}

static void a_waiting_job_can_expire_or_be_cancelled(void **state) {
    (void)state;
    gpuchunk_client *client =
        open_ok((gpuchunk_client_settings){fixture.daemon.local, .retries = INT32_MAX});
    gpuchunk_job *patient = start(client, stream, NULL);
    assert_ok(gpuchunk_options_set_deadline(options, 300));
    freeze(fixture.daemon.pid);
    gpuchunk_job *hurried = start(client, floats(samples, SMALL), NULL);
    daemon_kill(&fixture.daemon);
    finish_failing(hurried, "deadline");
    assert_ok(gpuchunk_job_cancel(patient));
    finish_failing(patient, "cancelled");

    /* The new daemon is told of the deadline too. */
    gpuchunk_job *endless = start(client, stream, NULL);
    assert_ok(gpuchunk_options_set_deadline(options, 0));
    daemon_revive(&fixture.daemon);
    gpuchunk_job_wait(endless, GPUCHUNK_DONE, -1);
    finish_failing(endless, "deadline");
    gpuchunk_client_close(client);
}

struct proxy {
    pid_t pid;
    FILE *log;
};

/* Runs the configuration that is shipped, with the addresses of these daemons. */
static struct proxy start_proxy(int listener, const struct daemon daemons[2]) {
    char command[1024];
    (void)snprintf(command, sizeof command,
                   "exec haproxy -n 64 -f <(sed -e 's/bind .*/bind fd@%d/' "
                   "-e '$a server a %s port %d\\nserver b %s port %d' -e '/^ *server /d' "
                   "-e '/^listen/a log stdout daemon\\noption log-health-checks' "
                   "\"$HAPROXY_SETTINGS\")",
                   listener, daemons[0].tcp + strlen("tcp:"), daemon_metrics_port(&daemons[0]),
                   daemons[1].tcp + strlen("tcp:"), daemon_metrics_port(&daemons[1]));
    int log[2];
    assert_int_equal(pipe2(log, O_CLOEXEC), 0);
    pid_t pid = fork();
    if (pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        fcntl(listener, F_SETFD, 0);
        dup2(log[1], STDOUT_FILENO);
        execlp("bash", "bash", "-c", command, NULL);
        _exit(1);
    }
    close(log[1]);
    close(listener);
    return (struct proxy){pid, fdopen(log[0], "r")};
}

static void wait_for_proxy(const struct proxy *proxy, const char *words) {
    char line[1024];
    do
        assert_non_null(fgets(line, sizeof line, proxy->log));
    while (!strstr(line, words));
}

static uint64_t jobs_done(const struct daemon *daemon) {
    gpuchunk_client *witness = open_ok((gpuchunk_client_settings){.address = daemon->local});
    gpuchunk_status *status;
    assert_ok(gpuchunk_status_get(witness, &status));
    uint64_t count = status->jobs_done;
    gpuchunk_status_free(status);
    gpuchunk_client_close(witness);
    return count;
}

static void behind_a_proxy_one_of_two_daemons_may_die(void **state) {
    (void)state;
    struct daemon daemons[2];
    for (int i = 0; i < 2; i++)
        daemon_start(&daemons[i], (struct daemon_settings){.key_file = fixture.key_file,
                                                           .flags = {"--metrics", "127.0.0.1:0"}});
    char address[64];
    struct proxy proxy = start_proxy(listen_on_loopback(address), daemons);
    for (int i = 0; i < 2; i++)
        wait_for_proxy(&proxy, "Layer7 check passed");
    gpuchunk_client *client =
        open_ok((gpuchunk_client_settings){address, .key_file = fixture.key_file});
    struct crowd crowd;
    crowd_start(&crowd, client);
    crowd_wait(&crowd, 30);
    int doomed = jobs_done(&daemons[1]) > 0;
    daemon_stop(&daemons[doomed], SIGKILL);
    crowd_wait(&crowd, 30);
    crowd_stop(&crowd);
    assert_true(jobs_done(&daemons[!doomed]) > 0);
    wait_for_proxy(&proxy, "is DOWN");
    gpuchunk_client_close(client);
    kill(proxy.pid, SIGKILL);
    waitpid(proxy.pid, NULL, 0);
    (void)fclose(proxy.log);
    daemon_stop(&daemons[!doomed], SIGTERM);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_source_is_sent_again),
        cmocka_unit_test(a_batch_with_flags_and_an_output_is_sent_again),
        cmocka_unit_test(a_descriptor_of_device_memory_is_attached_again),
        cmocka_unit_test(cuts_are_neither_repeated_nor_cut_short),
        cmocka_unit_test(input_that_was_given_back_is_not_read_again),
        cmocka_unit_test(one_descriptor_serves_every_connection),
        cmocka_unit_test(threads_lose_nothing),
        cmocka_unit_test(a_call_connects_while_another_thread_sleeps),
        cmocka_unit_test(retries_are_bounded),
        cmocka_unit_test(a_waiting_job_can_expire_or_be_cancelled),
        cmocka_unit_test(behind_a_proxy_one_of_two_daemons_may_die),
    };
    return cmocka_run_group_tests(tests, set_up_samples, tear_down_samples);
}
