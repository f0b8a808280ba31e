/* Every transport, piece size, batch and form of cuts gives the plain call's cuts and columns. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "subjects.h"

enum transport {
    INLINE,
    INLINE_TCP,
    INLINE_TLS,
    STREAM,
    STREAM_TCP,
    STREAM_TLS,
    SHARED,
    SCATTERED,
    FILE_RANGE,
    TRANSPORTS
};

enum {
    LEAD = 4100, /* bytes before the input in a buffer or a file */
    GAP = 12,    /* bytes between scattered items */
};

/* A test's state. */
struct trial {
    const struct subject *subject;
    const char *device;
};

/* Items, and what the plain call on the CPU makes of each. */
struct problem {
    const struct subject *subject;
    bool is_batch;
    uint64_t items, size;
    uint64_t *sizes;
    char *samples;
    gpuchunk_result **expected;
    uint64_t output_size; /* enough for any form */
};

static struct problem make_problem(const struct trial *trial, const uint64_t *lengths,
                                   uint64_t items, bool is_batch) {
    const struct subject *subject = trial->subject;
    gpuchunk_options_free(subject_on(subject, trial->device));
    struct problem problem = {subject, is_batch, items,
                              .sizes = test_calloc(items, sizeof(uint64_t)),
                              .expected = test_calloc(items, sizeof(gpuchunk_result *))};
    for (uint64_t i = 0; i < items; i++)
        problem.size += problem.sizes[i] = lengths[i] * subject->step;
    problem.samples = subject->make(problem.size, items);
    problem.output_size = problem.size / 8 + 8 * items;
    gpuchunk_options *options = subject_on(subject, "cpu");
    for (uint64_t i = 0, at = 0; i < items; at += problem.sizes[i++]) {
        gpuchunk_input input = {subject->dtype, .data = problem.samples + at,
                                .size = problem.sizes[i]};
        const gpuchunk_result *result = problem.expected[i] = run_ok(fixture.local, options, input);
        assert_columns_are(result, subject->columns);
        problem.output_size += result->count * sizeof *result->ends;
        for (const gpuchunk_column *column = result->columns; column; column = column->next)
            problem.output_size += column->entries * column->entry_size;
    }
    gpuchunk_options_free(options);
    return problem;
}

static void free_problem(struct problem *problem) {
    for (uint64_t i = 0; i < problem->items; i++)
        gpuchunk_result_free(problem->expected[i]);
    test_free(problem->expected);
    test_free(problem->sizes);
    free(problem->samples);
}

/* Follows a job's results, whole or stretch by stretch. */
struct checker {
    const struct problem *problem;
    gpuchunk_cuts form;
    uint64_t item, element, chunk;
    bool has_ended; /* a result has said so of the item */
};

/* Sums may be taken in another order, so means and variances may differ by rounding. */
static void check_entry(const gpuchunk_column *column, uint64_t entry,
                        const gpuchunk_column *expected, uint64_t expected_entry) {
    const void *found = (const char *)column->data + entry * column->entry_size;
    const void *wanted = (const char *)expected->data + expected_entry * column->entry_size;
    if (memcmp(found, wanted, column->entry_size) == 0)
        return;
    bool may_round = strcmp(column->name, "mean") == 0 || strcmp(column->name, "variance") == 0;
    if (!may_round || !(fabs(*(const double *)found / *(const double *)wanted - 1) < 1e-9))
        fail_msg("entry %zu of %s differs", (size_t)expected_entry, column->name);
}

/* `first` is the row's first chunk in the result. */
static void check_columns(const struct checker *checker, const gpuchunk_result *result,
                          uint64_t row, uint64_t first) {
    const gpuchunk_column *expected = checker->problem->expected[checker->item]->columns;
    for (const gpuchunk_column *column = result->columns; column;
         column = column->next, expected = expected->next) {
        bool has_chunks = checker->form != GPUCHUNK_CUTS_COUNT;
        assert_int_equal(column->entries,
                         column->per_item ? result->items : has_chunks * result->count);
        if (column->per_item && (row + 1 < result->items || !result->more))
            check_entry(column, row, expected, 0);
        for (uint64_t i = 0; !column->per_item && has_chunks && i < result->counts[row]; i++)
            check_entry(column, first + i, expected, checker->chunk + i);
    }
}

static void check_row(struct checker *checker, uint64_t count, uint64_t length,
                      const uint64_t **cuts) {
    const gpuchunk_result *expected = checker->problem->expected[checker->item];
    for (uint64_t i = 0; i < count && checker->form != GPUCHUNK_CUTS_COUNT; i++) {
        uint64_t end = expected->ends[checker->chunk + i];
        uint64_t bit = end - 1 - checker->element;
        if (checker->form == GPUCHUNK_CUTS_ENDS)
            assert_int_equal(*(*cuts)++, end);
        else
            assert_true(bit < length && ((*cuts)[bit / 64] >> bit % 64 & 1));
    }
    if (checker->form == GPUCHUNK_CUTS_BITMAP) {
        uint64_t bits = 0;
        for (uint64_t at = 0; at < length; at += 64)
            bits += (uint64_t)__builtin_popcountll(*(*cuts)++);
        assert_int_equal(bits, count);
    }
    checker->element += length;
    checker->chunk += count;
}

static void move_to_item(struct checker *checker, uint64_t item) {
    if (item == checker->item)
        return;
    assert_int_equal(item, checker->item + 1);
    assert_true(checker->has_ended);
    assert_int_equal(checker->element, checker->problem->expected[checker->item]->length);
    assert_int_equal(checker->chunk, checker->problem->expected[checker->item]->count);
    *checker = (struct checker){checker->problem, checker->form, item, 0, 0, false};
}

/* Frees the result, and returns whether it was the last. */
static bool check_result(struct checker *checker, gpuchunk_result *result, const char *device) {
    const uint64_t *cuts = checker->form == GPUCHUNK_CUTS_ENDS ? result->ends : result->bitmap;
    assert_null(checker->form == GPUCHUNK_CUTS_ENDS ? result->bitmap : result->ends);
    assert_int_equal(result->failed, 0);
    assert_columns_are(result, checker->problem->subject->columns);
    uint64_t count = 0;
    for (uint64_t row = 0; row < result->items; row++) {
        move_to_item(checker, result->item + row);
        assert_int_equal(checker->element, row == 0 ? result->start : 0);
        assert_true(checker->chunk + result->counts[row] <=
                    checker->problem->expected[checker->item]->count);
        check_columns(checker, result, row, count);
        checker->has_ended = row + 1 < result->items || !result->more;
        check_row(checker, result->counts[row], result->lengths[row], &cuts);
        count += result->counts[row];
    }
    assert_int_equal(result->count, count);
    bool last = result->last;
    if (last) {
        move_to_item(checker, checker->problem->items);
        assert_memory_equal(result->device, device, strlen(device));
    }
    gpuchunk_result_free(result);
    return last;
}

struct variant {
    const char *device;
    enum transport transport;
    gpuchunk_cuts form;
    bool has_output, is_piecewise;
    uint64_t piece_size;
};

static void fill_buffer(const struct problem *problem, gpuchunk_input *input, uint64_t *offsets) {
    input->source = GPUCHUNK_BUFFER;
    input->offset = LEAD;
    uint64_t room = problem->size + problem->items * GAP;
    assert_ok(gpuchunk_buffer_new(fixture.local, LEAD + room, &input->buffer));
    char *to = (char *)gpuchunk_buffer_data(input->buffer) + LEAD;
    const char *from = problem->samples;
    if (!offsets) {
        memcpy(to, from, problem->size);
        return;
    }
    input->offsets = offsets;
    for (uint64_t i = 0; i < problem->items; from += problem->sizes[i++]) {
        offsets[i] = room -= problem->sizes[i] + GAP;
        memcpy(to + offsets[i], from, problem->sizes[i]);
    }
}

static gpuchunk_input make_input(const struct problem *problem, enum transport transport,
                                 uint64_t *offsets) {
    gpuchunk_input input = {problem->subject->dtype, .size = problem->size};
    if (problem->is_batch)
        input = (gpuchunk_input){input.dtype, .items = problem->items, .sizes = problem->sizes};
    if (transport <= INLINE_TLS) {
        input.data = problem->samples;
    } else if (transport <= STREAM_TLS) {
        input.source = GPUCHUNK_STREAM;
        input.size = 0;
    } else if (transport == FILE_RANGE) {
        input.source = GPUCHUNK_FILE;
        input.offset = LEAD + 1;
        input.fd = make_file(problem->samples, problem->size, input.offset);
        assert_int_equal(ftruncate(input.fd, (off_t)(input.offset + problem->size + GAP)), 0);
    } else {
        fill_buffer(problem, &input, transport == SCATTERED && problem->is_batch ? offsets : NULL);
    }
    return input;
}

static void write_stream(gpuchunk_job *job, const struct variant *variant,
                         struct checker *checker) {
    const char *bytes = checker->problem->samples;
    for (uint64_t left = checker->problem->size, size; left > 0; left -= size, bytes += size) {
        size = left < variant->piece_size ? left : variant->piece_size;
        if (variant->is_piecewise &&
            gpuchunk_job_wait(job, GPUCHUNK_READY, 0) == (GPUCHUNK_SENT | GPUCHUNK_READY)) {
            gpuchunk_result *result;
            assert_ok(gpuchunk_job_take(job, &result));
            assert_false(check_result(checker, result, variant->device));
        }
        assert_ok(gpuchunk_job_write(job, bytes, size));
    }
    assert_ok(gpuchunk_job_close(job));
}

static gpuchunk_client *client_for(enum transport transport) {
    if (transport == INLINE_TLS || transport == STREAM_TLS)
        return fixture.tls;
    return transport == INLINE_TCP || transport == STREAM_TCP ? fixture.tcp : fixture.local;
}

static void check_variant(const struct problem *problem, const struct variant *variant) {
    gpuchunk_client *client = client_for(variant->transport);
    if (!gpuchunk_client_is_local(client) && variant->has_output)
        return;
    gpuchunk_options *options = subject_on(problem->subject, variant->device);
    gpuchunk_buffer *output = NULL;
    if (variant->has_output)
        assert_ok(gpuchunk_buffer_new(fixture.local, problem->output_size, &output));
    assert_ok(gpuchunk_options_set_output(options, output));
    assert_ok(gpuchunk_options_set_cuts(options, variant->form));
    uint64_t *offsets = test_calloc(problem->items, sizeof *offsets);
    gpuchunk_input input = make_input(problem, variant->transport, offsets);

    gpuchunk_job *job;
    assert_ok(gpuchunk_job_start(client, options, &input, NULL, &job));
    gpuchunk_options_free(options);
    if (input.source == GPUCHUNK_FILE)
        close(input.fd);
    struct checker checker = {.problem = problem, .form = variant->form};
    if (input.source == GPUCHUNK_STREAM)
        write_stream(job, variant, &checker);
    gpuchunk_result *result;
    do
        assert_ok((variant->is_piecewise ? gpuchunk_job_take : gpuchunk_job_finish)(job, &result));
    while (!check_result(&checker, result, variant->device));

    gpuchunk_job_free(job);
    gpuchunk_buffer_free(input.buffer);
    gpuchunk_buffer_free(output);
    test_free(offsets);
}

static void check_all_variants(const struct trial *trial, const uint64_t *lengths, uint64_t items,
                               bool is_batch) {
    struct problem problem = make_problem(trial, lengths, items, is_batch);
    for (enum transport transport = 0; transport < TRANSPORTS; transport++)
        for (gpuchunk_cuts form = 0; form <= GPUCHUNK_CUTS_COUNT; form++)
            for (int flags = 0; flags < 4; flags++)
                check_variant(&problem, &(struct variant){trial->device, transport, form, flags & 1,
                                                          flags & 2, 50001});
    free_problem(&problem);
}

static void single_inputs(void **state) {
    const uint64_t lengths[] = {0, 1, 64, 4096, 150001};
    for (size_t i = 0; i < COUNT(lengths); i++)
        check_all_variants(*state, &lengths[i], 1, false);
}

static void batches(void **state) {
    const uint64_t mixed[] = {0, 1, 33, 34, 50000, 0, 0, 64, 16384, 70001, 128, 0};
    check_all_variants(*state, mixed, COUNT(mixed), true);
    check_all_variants(*state, mixed, 1, true);
    uint64_t many[1500];
    uint64_t seed = 1;
    for (size_t i = 0; i < COUNT(many); i++)
        many[i] = next_random(&seed) % 130;
    check_all_variants(*state, many, COUNT(many), true);
}

static void piece_sizes(void **state) {
    const struct trial *trial = *state;
    const uint64_t cases[][2] = {{1, 2000}, {7, 9000}, {4096, 90000}, {65537, 200000}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct problem problem = make_problem(trial, &cases[i][1], 1, false);
        for (enum transport transport = STREAM; transport <= STREAM_TLS; transport++)
            for (gpuchunk_cuts form = 0; form <= GPUCHUNK_CUTS_BITMAP; form++)
                check_variant(&problem, &(struct variant){trial->device, transport, form, false,
                                                          true, cases[i][0]});
        free_problem(&problem);
    }
}

/* Neither the input nor the cuts fit in the sockets, so the library must read while it writes. */
static void input_of_several_frames(void **state) {
    const struct trial *trial = *state;
    struct problem problem = make_problem(trial, &(uint64_t){3500000}, 1, false);
    for (enum transport transport = 0; transport < TRANSPORTS; transport++)
        check_variant(&problem, &(struct variant){trial->device, transport, GPUCHUNK_CUTS_ENDS,
                                                  false, transport % 2, UINT64_MAX});
    free_problem(&problem);
}

static int set_up_each_transport(void **state) {
    set_up_small_tiles(state);
    add_keyed_daemon();
    return 0;
}

static int run_subject(const struct subject *subject) {
    struct trial cpu = {subject, "cpu"};
    struct trial gpu = {subject, "gpu"};
#define ON_BOTH(test)                                                                              \
    {#test " on cpu", test, NULL, NULL, &cpu}, {                                                   \
#test " on gpu", test, NULL, NULL, &gpu                                                    \
    }
    const struct CMUnitTest tests[] = {
        ON_BOTH(single_inputs),
        ON_BOTH(batches),
        ON_BOTH(piece_sizes),
        ON_BOTH(input_of_several_frames),
    };
    return cmocka_run_group_tests_name(subject->name, tests, set_up_each_transport, tear_down);
}

int main(int argc, char **argv) {
    const struct subject *subject = argc == 2 ? subject_named(argv[1]) : NULL;
    if (subject)
        return run_subject(subject);
    (void)fputs("usage: test_client_matrix SUBJECT\n", stderr);
    return EXIT_FAILURE;
}
