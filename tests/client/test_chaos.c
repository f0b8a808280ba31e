/* Threads use one client in every way at once, while its daemon is killed, frozen and drained. Each
 * success must be the whole answer, and each failure one that the manual allows.
 *
 *     test_client_chaos [SEED [ROUNDS [THREADS]]]
 *
 * Many threads find races, and few find a wake-up that is lost.
 */
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "protocol/util.h"
#include "samples.h"

enum {
    TIMEOUT_MS = 1000,
    LONGEST = 1100000, /* two frames */
    OUTPUT_SIZE = 8 << 20,
};

/* The threads get this signal all the while, except where a sanitizer would deliver it itself. */
#ifdef __SANITIZE_THREAD__
#define INTERRUPTION 0
#else
#define INTERRUPTION SIGUSR1
#endif

static uint64_t seed = 1, rounds = 1, threads = 5;

static struct question {
    size_t length;
    uint64_t items;
    const uint64_t *sizes;
    gpuchunk_result *answer;
} questions[] = {
    {.length = 100},
    {.length = 5000},
    {.length = SMALL},
    {.length = 150000},
    {.length = 90000, .items = 4, .sizes = (uint64_t[]){400, 200000, 0, 159600}},
    {.length = LONGEST},
};

static gpuchunk_client *client;
static int file;
static atomic_int answered, faults;
static atomic_bool must_stop;

struct worker {
    pthread_t thread;
    uint64_t random;
    bool polls; /* only one may, since news goes to whoever asks first */
    gpuchunk_buffer *input, *output;
    bool may_lose_output;
};

/* One job, and what its caller has done to it. */
struct errand {
    struct worker *worker;
    const struct question *question;
    gpuchunk_options *options;
    gpuchunk_input input;
    void *memory;             /* freed as early as allowed, for the sanitizer to see a late read */
    gpuchunk_buffer *scratch; /* the same */
    bool has_output, is_bound, is_cancelled;
    gpuchunk_job *job;
    uint64_t chunks, length; /* so far */
};

static uint64_t pick(struct worker *worker, uint64_t choices) {
    return next_random(&worker->random) % choices;
}

/* cmocka's assertions work only on the main thread. */
#define expect(condition) expect_that(condition, #condition)
static bool expect_that(bool holds, const char *words) {
    if (!holds) {
        print_error("not %s; the last error: %s\n", words, gpuchunk_last_error()->message);
        faults++;
    }
    return holds;
}

static bool failed_with(const char *code) {
    return strcmp(gpuchunk_last_error()->code, code) == 0;
}

/* With no end of retries, only time-outs stop a call that can be sent again. */
static bool call_succeeds(int status) {
    return expect(status == 0 || failed_with("timed_out")) && status == 0;
}

static void drop_output(struct worker *worker) {
    gpuchunk_buffer_free(worker->output);
    worker->output = NULL;
    worker->may_lose_output = false;
}

static bool job_succeeds(const struct errand *errand, int status) {
    struct worker *worker = errand->worker;
    if (status == 0)
        return true;
    expect(status == -gpuchunk_last_error()->number);
    if (failed_with("bad_region")) {
        expect(errand->has_output && worker->may_lose_output);
        drop_output(worker);
    } else if (failed_with("timed_out") || (errand->is_cancelled && failed_with("cancelled"))) {
        worker->may_lose_output |= errand->has_output;
    } else {
        expect(errand->is_bound && (failed_with("disconnected") || failed_with("draining")));
    }
    return false;
}

static bool are_same(const void *found, const void *all, uint64_t first, uint64_t count) {
    return count == 0 ||
           memcmp(found, (const uint64_t *)all + first, count * sizeof(uint64_t)) == 0;
}

/* Frees the result. Returns whether more is to come. */
static bool check_stretch(struct errand *errand, gpuchunk_result *result) {
    const gpuchunk_result *answer = errand->question->answer;
    if (expect(errand->chunks + result->count <= answer->count && result->failed == 0)) {
        expect(are_same(result->ends, answer->ends, errand->chunks, result->count));
        expect(are_same(gpuchunk_result_column(result, "max")->data,
                        gpuchunk_result_column(answer, "max")->data, errand->chunks,
                        result->count));
    }
    errand->chunks += result->count;
    errand->length += result->length;
    errand->is_bound = true;
    bool last = result->last;
    answered += last && expect(errand->chunks == answer->count && errand->length == answer->length);
    gpuchunk_result_free(result);
    return !last;
}

static bool take(struct errand *errand, int (*call)(gpuchunk_job *, gpuchunk_result **)) {
    gpuchunk_result *result = NULL;
    return job_succeeds(errand, call(errand->job, &result)) && check_stretch(errand, result);
}

static gpuchunk_buffer *make_buffer(uint64_t size, uint64_t filled) {
    gpuchunk_buffer *buffer = NULL;
    if (call_succeeds(gpuchunk_buffer_new(client, size, &buffer)))
        memcpy(gpuchunk_buffer_data(buffer), samples, filled);
    return buffer;
}

static gpuchunk_input input_of(const struct question *question) {
    gpuchunk_input input = floats(samples, question->length);
    input.items = question->items;
    input.sizes = question->sizes;
    return input;
}

static void choose_local_input(struct errand *errand) {
    struct worker *worker = errand->worker;
    gpuchunk_input *input = &errand->input;
    uint64_t choice = pick(worker, 4);
    if (choice == 0) {
        input->source = GPUCHUNK_FILE;
        input->fd = file;
    } else if (choice == 1) {
        input->buffer = errand->scratch = make_buffer(input->size, input->size);
    } else {
        if (!worker->input)
            worker->input = make_buffer(LONGEST * sizeof(float), LONGEST * sizeof(float));
        input->buffer = worker->input;
    }
    if (input->buffer)
        input->source = GPUCHUNK_BUFFER;
}

static gpuchunk_options *make_options(void) {
    gpuchunk_options *made = NULL;
    expect(gpuchunk_options_new("window", &made) == 0 &&
           gpuchunk_options_set_device(made, "cpu") == 0 &&
           gpuchunk_options_set_integer(made, "min", 16) == 0 &&
           gpuchunk_options_set_integer(made, "stats", 1) == 0);
    return made;
}

static struct errand prepare(struct worker *worker) {
    size_t number = pick(worker, COUNT(questions) - (pick(worker, 4) > 0));
    struct errand errand = {worker, &questions[number], make_options(),
                            .input = input_of(&questions[number])};
    bool is_local = gpuchunk_client_is_local(client);
    if (is_local && pick(worker, 2))
        choose_local_input(&errand);
    errand.input.data = NULL;
    if (errand.input.source == GPUCHUNK_MEMORY) {
        errand.input.data = errand.memory = malloc(errand.input.size);
        if (errand.memory)
            memcpy(errand.memory, samples, errand.input.size);
    }
    if (is_local && pick(worker, 4) == 0) {
        if (!worker->output)
            worker->output = make_buffer(OUTPUT_SIZE, 0);
        errand.has_output = worker->output;
        expect(gpuchunk_options_set_output(errand.options, worker->output) == 0);
    }
    return errand;
}

static void begin(struct errand *errand) {
    expect(gpuchunk_job_start(client, errand->options, &errand->input, NULL, &errand->job) == 0);
    gpuchunk_buffer_free(errand->scratch);
    errand->scratch = NULL;
}

static void block(struct errand *errand) {
    gpuchunk_result *result = NULL;
    if (job_succeeds(errand, gpuchunk_run(client, errand->options, &errand->input, &result)))
        expect(!check_stretch(errand, result));
}

static void take_piece_by_piece(struct errand *errand) {
    begin(errand);
    while (take(errand, gpuchunk_job_take))
        continue;
}

static void take_memory_back(struct errand *errand) {
    begin(errand);
    expect(gpuchunk_job_wait(errand->job, GPUCHUNK_SENT, -1) & GPUCHUNK_SENT);
    errand->is_bound = errand->memory || errand->input.sizes;
    free(errand->memory);
    errand->memory = NULL;
    expect(!take(errand, gpuchunk_job_finish));
}

static void write_a_stream(struct errand *errand) {
    uint64_t size = errand->input.size;
    errand->input = (gpuchunk_input){"f32", GPUCHUNK_STREAM, .items = errand->input.items,
                                     .sizes = errand->input.sizes};
    errand->is_bound = true;
    begin(errand);
    for (uint64_t at = 0, step = 0; at < size; at += step) {
        step = min_u64(1 + pick(errand->worker, size), size - at);
        if (!job_succeeds(errand, gpuchunk_job_write(errand->job, (char *)samples + at, step)))
            return;
        if ((gpuchunk_job_wait(errand->job, GPUCHUNK_READY, 0) & GPUCHUNK_READY) &&
            !take(errand, gpuchunk_job_take))
            return;
    }
    expect(!take(errand, gpuchunk_job_finish));
}

static void begin_and_linger(struct errand *errand) {
    begin(errand);
    for (uint64_t i = pick(errand->worker, 3); i > 0; i--)
        gpuchunk_job_wait(errand->job, GPUCHUNK_DONE, (int)pick(errand->worker, 20));
}

static void cancel(struct errand *errand) {
    begin_and_linger(errand);
    errand->is_cancelled = gpuchunk_job_cancel(errand->job) == 0;
    expect(!take(errand, gpuchunk_job_finish));
}

static void abandon(struct errand *errand) {
    begin_and_linger(errand);
    if (errand->has_output)
        drop_output(errand->worker);
}

static void ask_for_the_status(struct errand *errand) {
    (void)errand;
    gpuchunk_status *status = NULL;
    if (call_succeeds(gpuchunk_status_get(client, &status)))
        expect(strcmp(status->release, gpuchunk_version()) == 0);
    gpuchunk_status_free(status);
}

static void sleep_on_the_descriptor(struct errand *errand) {
    begin(errand);
    for (gpuchunk_job *job = NULL;; job = NULL) {
        (void)poll(&(struct pollfd){gpuchunk_client_fd(client), POLLIN, 0}, 1, -1);
        if (gpuchunk_client_next(client, 0, &job) == 1 && job == errand->job &&
            (gpuchunk_job_wait(job, GPUCHUNK_DONE, 0) & GPUCHUNK_DONE))
            break;
    }
    expect(!take(errand, gpuchunk_job_finish));
}

static void *work(void *argument) {
    static void (*const ways[])(struct errand *) = {
        block,  block,   take_piece_by_piece, take_memory_back, write_a_stream,
        cancel, abandon, ask_for_the_status,
    };
    struct worker *worker = argument;
    while (!must_stop) {
        struct errand errand = prepare(worker);
        if (worker->polls && pick(worker, 2))
            sleep_on_the_descriptor(&errand);
        else
            ways[pick(worker, COUNT(ways))](&errand);
        gpuchunk_job_free(errand.job);
        free(errand.memory);
        gpuchunk_buffer_free(errand.scratch);
        gpuchunk_options_free(errand.options);
    }
    gpuchunk_buffer_free(worker->input);
    gpuchunk_buffer_free(worker->output);
    return NULL;
}

static void wait_for_answers(struct worker *workers, int answers) {
    for (int goal = answered + answers; answered < goal && faults == 0; usleep(2000))
        for (size_t i = 0; i < threads; i++)
            pthread_kill(workers[i].thread, INTERRUPTION);
}

static const struct blow {
    int frozen_ms; /* first */
    int signal_number;
} blows[] = {
    {0, SIGKILL},  {0, SIGTERM},  {30, SIGCONT},
    {30, SIGKILL}, {30, SIGTERM}, {TIMEOUT_MS * 5 / 4, SIGCONT},
};

/* With NULL it strikes the private daemon, which the library starts again. */
static void strike(struct daemon *daemon, struct blow blow) {
    pid_t pid = daemon ? daemon->pid : find_private_daemon();
    if (pid == 0)
        return;
    if (blow.frozen_ms > 0) {
        kill(pid, SIGSTOP);
        usleep((useconds_t)blow.frozen_ms * 1000);
    }
    if (waitid(P_PID, (id_t)pid, &(siginfo_t){0}, WEXITED | WNOHANG | WNOWAIT) != 0)
        return; /* the library has reaped it */
    kill(pid, blow.signal_number);
    kill(pid, SIGCONT);
    if (daemon && blow.signal_number != SIGCONT) {
        int status = 0;
        waitpid(pid, &status, 0);
        expect(status == (blow.signal_number == SIGKILL ? SIGKILL : 0));
        daemon_revive(daemon);
    }
}

static void survive(struct daemon *daemon, const char *address) {
    int descriptors = count_descriptors(FD_CLOEXEC);
    faults = 0;
    must_stop = false;
    client = open_persistently(
        (gpuchunk_client_settings){address, fixture.key_file, TIMEOUT_MS, INT32_MAX, {0}});
    struct worker *workers = test_calloc(threads, sizeof *workers);
    for (size_t i = 0; i < threads; i++) {
        workers[i] = (struct worker){.random = next_random(&seed), .polls = i == 0};
        pthread_create(&workers[i].thread, NULL, work, &workers[i]);
    }
    uint64_t first = next_random(&seed);
    for (uint64_t i = 0; i < rounds * COUNT(blows); i++) {
        wait_for_answers(workers, 1 + (int)(next_random(&seed) % 12));
        strike(daemon, blows[(first + i) % COUNT(blows)]);
    }
    wait_for_answers(workers, 10);
    must_stop = true;
    for (size_t i = 0; i < threads; i++)
        pthread_join(workers[i].thread, NULL);
    test_free(workers);
    gpuchunk_client_close(client);
    assert_int_equal(faults, 0);
    assert_int_equal(count_descriptors(FD_CLOEXEC), descriptors);
    assert_int_equal(find_private_daemon(), 0);
}

static void over_a_unix_socket(void **state) {
    (void)state;
    survive(&fixture.daemon, fixture.daemon.local);
}

static void over_tls(void **state) {
    (void)state;
    survive(&fixture.keyed_daemon, fixture.keyed_daemon.tcp);
}

static void with_a_private_daemon(void **state) {
    (void)state;
    need_no_daemon_on_the_host();
    survive(NULL, NULL);
}

static void do_nothing(int signal_number) {
    (void)signal_number;
}

static int set_up(void **state) {
    (void)state;
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = do_nothing}, NULL);
    set_up_daemon(
        (struct daemon_settings){.flags = {"--tile-size", "65536", "--drain-timeout", "20ms"}});
    add_keyed_daemon();
    samples = make_samples(LONGEST, 1);
    file = make_file(samples, LONGEST * sizeof(float), 0);
    options = make_options();
    for (size_t i = 0; i < COUNT(questions); i++)
        questions[i].answer = run_ok(fixture.local, options, input_of(&questions[i]));
    return clear_environment(state);
}

static int clean_up(void **state) {
    for (size_t i = 0; i < COUNT(questions); i++)
        gpuchunk_result_free(questions[i].answer);
    close(file);
    return tear_down_samples(state);
}

int main(int count, char **words) {
    uint64_t *settings[] = {&seed, &rounds, &threads};
    for (size_t i = 0; i < COUNT(settings) && i + 1 < (size_t)count; i++)
        *settings[i] = strtoull(words[i + 1], NULL, 10);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(over_a_unix_socket),
        cmocka_unit_test(over_tls),
        cmocka_unit_test(with_a_private_daemon),
    };
    return cmocka_run_group_tests(tests, set_up, clean_up);
}
