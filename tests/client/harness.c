#include "harness.h"

#include <fcntl.h>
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

static void become_daemon(const struct daemon *daemon, const char *tile_size) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    int folder = open(daemon->folder, O_RDONLY | O_CLOEXEC);
    dup2(openat(folder, "log", O_WRONLY | O_CREAT | O_CLOEXEC, 0600), STDERR_FILENO);
    execlp("gpuchunkd", "gpuchunkd", "--listen", daemon->local, "--listen", "tcp:127.0.0.1:0",
           "--allow-plain-tcp", tile_size ? "--tile-size" : NULL, tile_size, NULL);
    perror("gpuchunkd");
    _exit(1);
}

void daemon_start(struct daemon *daemon, const char *tile_size) {
    *daemon = (struct daemon){.folder = "/tmp/gpuchunk-test-XXXXXX"};
    assert_non_null(mkdtemp(daemon->folder));
    (void)snprintf(daemon->local, sizeof daemon->local, "unix:%s/socket", daemon->folder);
    daemon->pid = fork();
    if (daemon->pid == 0)
        become_daemon(daemon, tile_size);
    for (;; usleep(2000)) {
        const char *log = read_log(daemon);
        const char *line = strstr(log, "listening on tcp:");
        if (line && strchr(line, '\n') && strstr(log, "listening on unix:") &&
            sscanf(line, "listening on %63s", daemon->tcp) == 1)
            return;
        if (waitpid(daemon->pid, NULL, WNOHANG) != 0)
            fail_msg("the daemon did not start: %s", read_log(daemon));
    }
}

void daemon_stop(struct daemon *daemon, int signal_number) {
    int status = -1;
    kill(daemon->pid, signal_number);
    waitpid(daemon->pid, &status, 0);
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

static int set_up(const char *tile_size) {
    daemon_start(&fixture.daemon, tile_size);
    assert_ok(gpuchunk_client_open(fixture.daemon.local, &fixture.local));
    assert_ok(gpuchunk_client_open(fixture.daemon.tcp, &fixture.tcp));
    return 0;
}

int set_up_small_tiles(void **state) {
    (void)state;
    return set_up("65536");
}

int set_up_default_tiles(void **state) {
    (void)state;
    return set_up(NULL);
}

int tear_down(void **state) {
    (void)state;
    gpuchunk_client_close(fixture.local);
    gpuchunk_client_close(fixture.tcp);
    if (fixture.daemon.pid > 0)
        daemon_stop(&fixture.daemon, SIGTERM);
    return 0;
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
