#include "harness.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

struct fixture fixture;

void check_ok(int status, const char *call) {
    if (status >= 0)
        return;
    fail_msg("%s: %s", call, gpuchunk_last_error()->message);
    abort(); /* not reached, which analysers cannot tell */
}

void assert_fails(int status, const char *code, const char *words) {
    const gpuchunk_error *error = gpuchunk_last_error();
    assert_true(status < 0);
    assert_int_equal(status, -error->number);
    if (strcmp(error->code, code) != 0 || !strstr(error->message, words))
        fail_msg("expected %s with '%s', not %s: %s", code, words, error->code, error->message);
}

static const char *read_log(const struct daemon *daemon) {
    static char text[16384];
    char path[64];
    (void)snprintf(path, sizeof path, "%s/log", daemon->folder);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t size = fd < 0 ? 0 : read(fd, text, sizeof text - 1);
    text[size < 0 ? 0 : size] = '\0';
    if (fd >= 0)
        close(fd);
    return text;
}

static void become_daemon(const struct daemon *daemon, int log) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(log, STDERR_FILENO);
    const struct daemon_settings *settings = &daemon->settings;
    const char *words[16] = {settings->program ? settings->program : "gpuchunkd",
                             "--listen",
                             daemon->local,
                             "--listen",
                             daemon->tcp,
                             settings->key_file ? "--key-file" : "--allow-plain-tcp",
                             settings->key_file};
    memcpy(&words[settings->key_file ? 7 : 6], settings->flags, sizeof settings->flags);
    execvp(words[0], (char **)words);
    perror(words[0]);
    _exit(1);
}

void daemon_wait_for_log(const struct daemon *daemon, const char *words) {
    for (;; usleep(2000)) {
        bool has_ended = waitpid(daemon->pid, NULL, WNOHANG) != 0;
        const char *line = strstr(read_log(daemon), words);
        if (line && strchr(line, '\n'))
            return;
        if (has_ended)
            fail_msg("the daemon ended before it said '%s': %s", words, read_log(daemon));
    }
}

int daemon_metrics_port(const struct daemon *daemon) {
    static const char words[] = "serving metrics on 127.0.0.1:";
    daemon_wait_for_log(daemon, words);
    return (int)strtol(strstr(read_log(daemon), words) + strlen(words), NULL, 10);
}

void daemon_revive(struct daemon *daemon) {
    int folder = open(daemon->folder, O_RDONLY | O_CLOEXEC);
    int log = openat(folder, "log", O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    daemon->pid = fork();
    if (daemon->pid == 0)
        become_daemon(daemon, log);
    close(log);
    close(folder);
    daemon_wait_for_log(daemon, "listening on unix:");
    daemon_wait_for_log(daemon, "listening on tcp:");
    assert_int_equal(
        sscanf(strstr(read_log(daemon), "listening on tcp:"), "listening on %63s", daemon->tcp), 1);
}

void daemon_start(struct daemon *daemon, struct daemon_settings settings) {
    *daemon = (struct daemon){settings, .folder = "/tmp/gpuchunk-test-XXXXXX"};
    assert_non_null(mkdtemp(daemon->folder));
    (void)snprintf(daemon->local, sizeof daemon->local, "unix:%s/socket", daemon->folder);
    (void)snprintf(daemon->tcp, sizeof daemon->tcp, "tcp:%s:0",
                   settings.host ? settings.host : "127.0.0.1");
    daemon_revive(daemon);
}

void daemon_kill(struct daemon *daemon) {
    kill(daemon->pid, SIGKILL);
    waitpid(daemon->pid, NULL, 0);
    daemon->pid = 0;
}

void daemon_restart(struct daemon *daemon) {
    daemon_kill(daemon);
    daemon_revive(daemon);
}

void freeze(pid_t child) {
    kill(child, SIGSTOP);
    waitpid(child, NULL, WUNTRACED);
}

void daemon_stop(struct daemon *daemon, int signal_number) {
    int status = 0;
    if (daemon->pid > 0) {
        kill(daemon->pid, signal_number);
        waitpid(daemon->pid, &status, 0);
    }
    const char *log = read_log(daemon);
    int folder = open(daemon->folder, O_RDONLY | O_CLOEXEC);
    unlinkat(folder, "log", 0);
    unlinkat(folder, "socket", 0);
    close(folder);
    rmdir(daemon->folder);
    if (signal_number == SIGTERM && status != 0) {
        /* cmocka would not count a failure in a group's teardown. */
        print_error("the daemon ended with status %#x:\n%s", (unsigned)status, log);
        exit(EXIT_FAILURE);
    }
}

gpuchunk_client *open_ok(gpuchunk_client_settings settings) {
    gpuchunk_client *client;
    assert_ok(gpuchunk_client_open_with(&settings, &client));
    return client;
}

gpuchunk_client *open_persistently(gpuchunk_client_settings settings) {
    gpuchunk_client *client;
    int status;
    while ((status = gpuchunk_client_open_with(&settings, &client)) == -ETIME)
        continue;
    assert_ok(status);
    return client;
}

int clear_environment(void **state) {
    (void)state;
    return unsetenv("GPUCHUNK_ADDRESS") || setenv("XDG_RUNTIME_DIR", fixture.daemon.folder, 1);
}

void need_no_daemon_on_the_host(void) {
    if (access("/run/gpuchunk/gpuchunk.sock", F_OK) == 0)
        skip();
}

pid_t find_private_daemon(void) {
    glob_t processes;
    pid_t found = 0;
    assert_int_equal(glob("/proc/[0-9]*", 0, NULL, &processes), 0);
    for (size_t i = 0; i < processes.gl_pathc; i++) {
        pid_t pid = (pid_t)strtol(processes.gl_pathv[i] + sizeof "/proc", NULL, 10);
        siginfo_t end = {0};
        if (pid != fixture.daemon.pid && pid != fixture.keyed_daemon.pid &&
            waitid(P_PID, (id_t)pid, &end, WEXITED | WNOHANG | WNOWAIT) == 0 &&
            (found == 0 || end.si_pid == 0))
            found = pid;
    }
    globfree(&processes);
    return found;
}

int set_up_daemon(struct daemon_settings settings) {
    unsetenv("GPUCHUNK_KEY_FILE");
    daemon_start(&fixture.daemon, settings);
    assert_ok(gpuchunk_client_open(fixture.daemon.local, &fixture.local));
    assert_ok(gpuchunk_client_open(fixture.daemon.tcp, &fixture.tcp));
    return 0;
}

int set_up_small_tiles(void **state) {
    (void)state;
    return set_up_daemon((struct daemon_settings){.flags = {"--tile-size", "65536"}});
}

int set_up_default_tiles(void **state) {
    (void)state;
    return set_up_daemon((struct daemon_settings){0});
}

void add_keyed_daemon(void) {
    (void)snprintf(fixture.key_file, sizeof fixture.key_file, "%s/key", fixture.daemon.folder);
    assert_ok(gpuchunk_key_generate(fixture.key_file));
    struct daemon_settings settings = fixture.daemon.settings;
    settings.key_file = fixture.key_file;
    daemon_start(&fixture.keyed_daemon, settings);
    fixture.tls =
        open_ok((gpuchunk_client_settings){fixture.keyed_daemon.tcp, .key_file = fixture.key_file});
}

int tear_down(void **state) {
    (void)state;
    gpuchunk_client_close(fixture.local);
    gpuchunk_client_close(fixture.tcp);
    gpuchunk_client_close(fixture.tls);
    if (*fixture.key_file) {
        daemon_stop(&fixture.keyed_daemon, SIGTERM);
        unlink(fixture.key_file);
    }
    daemon_stop(&fixture.daemon, SIGTERM);
    return 0;
}

int listen_on_loopback(char address[64]) {
    struct sockaddr_in local = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    assert_int_equal(bind(listener, (struct sockaddr *)&local, sizeof local), 0);
    assert_int_equal(listen(listener, SOMAXCONN), 0);
    assert_int_equal(getsockname(listener, (struct sockaddr *)&local, &(socklen_t){sizeof local}),
                     0);
    (void)snprintf(address, 64, "tcp:127.0.0.1:%d", ntohs(local.sin_port));
    return listener;
}

int count_descriptors(int flags) {
    int count = 0;
    for (int fd = 0; fd < 256; fd++)
        count += fcntl(fd, F_GETFD) == flags;
    return count;
}

static bool has_gpu(void) {
    gpuchunk_device *devices;
    assert_ok(gpuchunk_devices_get(fixture.local, &devices));
    bool found = false;
    for (const gpuchunk_device *device = devices; device; device = device->next)
        found |= device->valid && strcmp(device->device, "cpu") != 0;
    gpuchunk_devices_free(devices);
    return found;
}

gpuchunk_options *method_on(const char *method, const char *device) {
    if (strcmp(device, "gpu") == 0 && !has_gpu())
        skip();
    gpuchunk_options *options;
    assert_ok(gpuchunk_options_new(method, &options));
    assert_ok(gpuchunk_options_set_device(options, device));
    return options;
}

gpuchunk_options *window_on(const char *device) {
    return method_on("window", device);
}

uint64_t next_random(uint64_t *state) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return *state >> 33;
}

float *make_samples(size_t count, uint64_t seed) {
    float *samples = malloc((count + 1) * sizeof *samples);
    if (!samples)
        abort();
    for (size_t i = 0; i < count; i++) {
        float noise = (float)(next_random(&seed) % 1000);
        bool is_noisy = i / 40000 % 3 == 1;
        samples[i] = is_noisy ? noise : noise == 0 ? 2000 : 1000 + noise / 1000;
    }
    return samples;
}

int make_file(const void *bytes, size_t size, size_t offset) {
    int fd = memfd_create("test", MFD_CLOEXEC);
    assert_int_equal(ftruncate(fd, (off_t)(offset + size)), 0);
    assert_int_equal(pwrite(fd, bytes, size, (off_t)offset), size);
    return fd;
}

gpuchunk_input floats(const float *samples, size_t count) {
    return (gpuchunk_input){.dtype = "f32", .data = samples, .size = count * sizeof *samples};
}

gpuchunk_result *run_ok(gpuchunk_client *client, const gpuchunk_options *options,
                        gpuchunk_input input) {
    gpuchunk_result *result;
    assert_ok(gpuchunk_run(client, options, &input, &result));
    return result;
}

void assert_same_ends(const gpuchunk_result *result, const gpuchunk_result *expected) {
    assert_int_equal(result->length, expected->length);
    assert_int_equal(result->count, expected->count);
    assert_true(expected->count == 0 ||
                memcmp(result->ends, expected->ends, expected->count * sizeof(uint64_t)) == 0);
}
