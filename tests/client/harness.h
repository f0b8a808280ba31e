/* A real daemon, seeded input, and checks on results. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <gpuchunk.h>
#include <sys/types.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

#define assert_ok(call) check_ok(call, #call)
void check_ok(int status, const char *call);
/* The call failed with this code, and its message holds `words`. */
void assert_fails(int status, const char *code, const char *words);

/* Fields that are left out have a default. */
struct daemon_settings {
    const char *program, *host; /* the program is looked for on PATH */
    const char *key_file;       /* without one, TCP is plain */
    const char *flags[5];
};

struct daemon {
    struct daemon_settings settings;
    pid_t pid;
    char folder[32];
    char local[64], tcp[64]; /* its addresses */
};

void daemon_start(struct daemon *daemon, struct daemon_settings settings);
/* With SIGTERM, fails unless it exits with 0. */
void daemon_stop(struct daemon *daemon, int signal_number);
/* Kill it, and start another at the same addresses. */
void daemon_kill(struct daemon *daemon);
void daemon_revive(struct daemon *daemon);
void daemon_restart(struct daemon *daemon);
void daemon_wait_for_log(const struct daemon *daemon, const char *words);
int daemon_metrics_port(const struct daemon *daemon);
/* Stops a child until SIGCONT. It reads nothing, so what the library has not sent stays unsent. */
void freeze(pid_t child);

/* A daemon and a client on each of its addresses, for a whole group of tests. */
extern struct fixture {
    struct daemon daemon;
    gpuchunk_client *local, *tcp;
    /* Only after add_keyed_daemon. */
    char key_file[64];
    struct daemon keyed_daemon;
    gpuchunk_client *tls;
} fixture;

int set_up_daemon(struct daemon_settings settings);
int set_up_small_tiles(void **state);
int set_up_default_tiles(void **state);
void add_keyed_daemon(void);
int tear_down(void **state);

gpuchunk_client *open_ok(gpuchunk_client_settings settings);
/* For a short time-out, which a slow machine can miss. */
gpuchunk_client *open_persistently(gpuchunk_client_settings settings);

/* After these two, a client with no address starts a private daemon. The second skips the test. */
int clear_environment(void **state);
void need_no_daemon_on_the_host(void);
/* A child besides the fixture's two: a living one, or else a zombie, or else 0. */
pid_t find_private_daemon(void);

/* A socket that listens on a free port of loopback. */
int listen_on_loopback(char address[64]);
int count_descriptors(int flags);

/* Lists a test once for each device. Its state is that device's name. */
#define ON_DEVICE(test, device)                                                                    \
    { #test " on " device, test, NULL, NULL, device }
#define ON_EACH_DEVICE(test) ON_DEVICE(test, "cpu"), ON_DEVICE(test, "gpu")

/* Each skips the test if it wants a GPU and there is none. */
gpuchunk_options *method_on(const char *method, const char *device);
gpuchunk_options *window_on(const char *device);

uint64_t next_random(uint64_t *state);
/* Stretches of noise, where most samples are cut, between stretches with rare spikes. */
float *make_samples(size_t count, uint64_t seed);
int make_file(const void *bytes, size_t size, size_t offset);
gpuchunk_input floats(const float *samples, size_t count);
gpuchunk_result *run_ok(gpuchunk_client *client, const gpuchunk_options *options,
                        gpuchunk_input input);
void assert_same_ends(const gpuchunk_result *result, const gpuchunk_result *expected);
