/* Large input in the caller's memory goes through the client's ring. The frugal daemon has too
 * little memory to take such input from its socket, so a success there shows that it did. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "samples.h"
#include "subjects.h"

enum {
    REPAYING_BYTES = 128 << 20,
    BEYOND_THE_RING = 81 << 20,
    LARGE_BYTES = LARGE * sizeof(float),
};

static struct daemon frugal;
static gpuchunk_client *client;

static gpuchunk_client *open_with_ring(const struct daemon *daemon) {
    gpuchunk_client *opened = open_ok((gpuchunk_client_settings){.address = daemon->local});
    void *zeros = calloc(1, REPAYING_BYTES);
    gpuchunk_job_free(start(opened, floats(zeros, REPAYING_BYTES / sizeof(float)), NULL));
    free(zeros);
    return opened;
}

static void assert_serves_large(gpuchunk_client *any) {
    finish_with(start(any, floats(samples, LARGE), NULL), large_cuts);
}

static int set_up(void **state) {
    set_up_samples(state);
    daemon_start(&frugal, (struct daemon_settings){.flags = {"--user-memory", "1M"}});
    client = open_with_ring(&frugal);
    return 0;
}

static int tear_down_all(void **state) {
    gpuchunk_client_close(client);
    daemon_stop(&frugal, SIGTERM);
    return tear_down_samples(state);
}

/* Frees the options. Statistics may differ by rounding, so their columns are left out. */
static void assert_as_over_tcp(gpuchunk_options *own, gpuchunk_input input) {
    gpuchunk_result *found = run_ok(client, own, input);
    gpuchunk_result *expected = run_ok(fixture.tcp, own, input);
    assert_same_ends(found, expected);
    assert_int_equal(found->failed, expected->failed);
    for (const gpuchunk_column *column = expected->columns; column; column = column->next)
        if (column->type != GPUCHUNK_COLUMN_F64)
            assert_memory_equal(gpuchunk_result_column(found, column->name)->data, column->data,
                                column->entries * column->entry_size);
    gpuchunk_result_free(found);
    gpuchunk_result_free(expected);
    gpuchunk_options_free(own);
}

static void each_method_alone_and_in_a_batch(void **device) {
    const char *names[] = {"window-stats", "shift", "fastcdc-cuts", "xet", "budget"};
    const uint64_t sizes[] = {4000, 0, 1000001, 3, 2200000, 1500002};
    for (size_t i = 0; i < COUNT(names); i++) {
        const struct subject *subject = subject_named(names[i]);
        gpuchunk_options *first = subject_on(subject, *device);
        char *bytes = subject->make(7000000, i);
        gpuchunk_input input = {subject->dtype, .data = bytes, .offset = 4, .size = 6999996};
        assert_as_over_tcp(first, input);
        input =
            (gpuchunk_input){subject->dtype, .data = bytes, .items = COUNT(sizes), .sizes = sizes};
        assert_as_over_tcp(subject_on(subject, *device), input);
        free(bytes);
    }
}

static void flags_come_first_through_the_socket(void **device) {
    gpuchunk_options *budget = subject_on(subject_named("budget"), *device);
    enum {
        ITEMS = 700000
    };
    static uint32_t weights[ITEMS];
    static uint8_t flags[ITEMS];
    for (size_t i = 0; i < ITEMS; i++) {
        weights[i] = (uint32_t)(i % 97);
        flags[i] = i % 3 == 0;
    }
    assert_as_over_tcp(budget, (gpuchunk_input){"u32", .data = weights, .size = sizeof weights,
                                                .active = flags, .active_size = ITEMS});
}

static void the_longest_overlap_fits(void **device) {
    gpuchunk_options *fastcdc = method_on("fastcdc", *device);
    assert_ok(gpuchunk_options_set_integer(fastcdc, "max", 16 << 20));
    void *bytes = subject_named("xet")->make(BEYOND_THE_RING, 1);
    assert_as_over_tcp(fastcdc, (gpuchunk_input){.data = bytes, .size = BEYOND_THE_RING});
    free(bytes);
}

static float *copy_of_samples(void) {
    return memcpy(malloc(LARGE_BYTES), samples, LARGE_BYTES);
}

static void memory_is_free_once_it_is_sent(void **state) {
    (void)state;
    float *own = copy_of_samples();
    gpuchunk_job *job = start(client, floats(own, LARGE), NULL);
    assert_true(gpuchunk_job_wait(job, GPUCHUNK_SENT, -1) & GPUCHUNK_SENT);
    memset(own, 0, LARGE_BYTES);
    finish_with(job, large_cuts);
    free(own);
}

/* It is free when the daemon has ended the job that had it. */
static void wait_for_the_ring(void) {
    for (bool is_busy = true; is_busy;) {
        gpuchunk_status *status;
        assert_ok(gpuchunk_status_get(client, &status));
        is_busy = status->jobs_active > 0;
        gpuchunk_status_free(status);
    }
}

/* The sanitizer would see a late fetch read what was freed. */
static void memory_is_free_once_the_job_is(void **state) {
    (void)state;
    for (int turns = 0; turns < 4; turns++) {
        float *own = copy_of_samples();
        gpuchunk_job *job = start(client, floats(own, LARGE), NULL);
        for (int i = 0; i < turns; i++)
            gpuchunk_job_wait(job, GPUCHUNK_DONE, 1);
        gpuchunk_job_cancel(job);
        if (turns % 2)
            gpuchunk_job_wait(job, GPUCHUNK_DONE, -1);
        gpuchunk_job_free(job);
        free(own);
        wait_for_the_ring();
    }
    assert_serves_large(client);
}

static void an_event_loop_keeps_it_moving(void **state) {
    (void)state;
    gpuchunk_job *job = start(client, floats(samples, LARGE), NULL);
    assert_ptr_equal(poll_until_done(client), job);
    finish_with(job, large_cuts);
}

static void a_job_is_sent_again_after_a_restart(void **state) {
    (void)state;
    gpuchunk_job *job = start(client, floats(samples, LARGE), NULL);
    assert_true(is_readable(client, -1));
    freeze(frugal.pid);
    assert_int_equal(gpuchunk_job_wait(job, GPUCHUNK_DONE, 0), 0);
    daemon_restart(&frugal);
    finish_with(job, large_cuts);
}

static void a_forked_child_leaves_it_to_the_parent(void **state) {
    (void)state;
    pid_t child = fork();
    if (child == 0) {
        gpuchunk_client_close(client);
        _exit(0);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    assert_serves_large(client);
}

static void other_jobs_take_the_socket_meanwhile(void **state) {
    (void)state;
    gpuchunk_client *shared = open_with_ring(&fixture.daemon);
    gpuchunk_job *jobs[3];
    for (size_t i = 0; i < COUNT(jobs); i++)
        jobs[i] = start(shared, floats(samples, LARGE), NULL);
    for (size_t i = COUNT(jobs); i-- > 0;)
        finish_with(jobs[i], large_cuts);
    struct crowd crowd;
    crowd_start(&crowd, shared);
    crowd_wait(&crowd, 200);
    crowd_stop(&crowd);
    gpuchunk_client_close(shared);
}

static void the_socket_serves_if_the_ring_is_refused(void **state) {
    (void)state;
    struct daemon full;
    daemon_start(&full, (struct daemon_settings){.flags = {"--user-attached-memory", "1M"}});
    gpuchunk_client *refused = open_with_ring(&full);
    assert_serves_large(refused);
    assert_serves_large(refused);
    gpuchunk_client_close(refused);
    daemon_stop(&full, SIGTERM);
}

static void the_socket_serves_under_a_limit_on_the_size_of_files(void **state) {
    (void)state;
    struct rlimit usual;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &usual), 0);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){10 << 20, usual.rlim_max}), 0);
    gpuchunk_client *limited = open_with_ring(&fixture.daemon);
    assert_serves_large(limited);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &usual), 0);
    gpuchunk_client_close(limited);
}

static void a_client_that_has_sent_little_has_none(void **state) {
    (void)state;
    gpuchunk_client *fresh = open_ok((gpuchunk_client_settings){.address = frugal.local});
    finish_failing(start(fresh, floats(samples, LARGE), NULL), "too_large");
    gpuchunk_client_close(fresh);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_EACH_DEVICE(each_method_alone_and_in_a_batch),
        ON_EACH_DEVICE(flags_come_first_through_the_socket),
        ON_EACH_DEVICE(the_longest_overlap_fits),
        cmocka_unit_test(memory_is_free_once_it_is_sent),
        cmocka_unit_test(memory_is_free_once_the_job_is),
        cmocka_unit_test(an_event_loop_keeps_it_moving),
        cmocka_unit_test(a_job_is_sent_again_after_a_restart),
        cmocka_unit_test(a_forked_child_leaves_it_to_the_parent),
        cmocka_unit_test(other_jobs_take_the_socket_meanwhile),
        cmocka_unit_test(the_socket_serves_if_the_ring_is_refused),
        cmocka_unit_test(the_socket_serves_under_a_limit_on_the_size_of_files),
        cmocka_unit_test(a_client_that_has_sent_little_has_none),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down_all);
}
