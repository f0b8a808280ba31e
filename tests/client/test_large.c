/* Offsets past 2^32, through each transport. The input is zeros, mostly never stored, and spikes.
 */
#include <sys/mman.h>
#include <unistd.h>

#include "harness.h"

#define EDGE ((uint64_t)1 << 32)
#define LENGTH (EDGE + 100000)

static const uint64_t ends[] = {1000, EDGE / 2 + 1, EDGE - 100, EDGE + 1, EDGE + 5000, LENGTH};
static const int8_t spike = 100;

static int8_t *add_spikes(int8_t *samples) {
    for (size_t i = 0; i < COUNT(ends) - 1; i++)
        samples[ends[i] - 1] = spike;
    return samples;
}

static int8_t *map_samples(void) {
    void *zeros = mmap(NULL, LENGTH, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    assert_ptr_not_equal(zeros, MAP_FAILED);
    (void)madvise(zeros, LENGTH, MADV_HUGEPAGE);
    return add_spikes(zeros);
}

static void check(gpuchunk_result *result, gpuchunk_options *options) {
    assert_same_ends(result, &(gpuchunk_result){COUNT(ends), LENGTH, .ends = ends});
    gpuchunk_result_free(result);
    gpuchunk_options_free(options);
}

static void inline_memory(void **state) {
    gpuchunk_options *options = window_on(*state);
    int8_t *samples = map_samples();
    check(run_ok(fixture.local, options, (gpuchunk_input){"i8", .data = samples, .size = LENGTH}),
          options);
    munmap(samples, LENGTH);
}

static void stream_over_tcp(void **state) {
    gpuchunk_options *options = window_on(*state);
    int8_t *samples = map_samples();
    gpuchunk_job *job;
    gpuchunk_result *result;
    gpuchunk_input input = {.dtype = "i8", .source = GPUCHUNK_STREAM};
    assert_ok(gpuchunk_job_start(fixture.tcp, options, &input, NULL, &job));
    assert_ok(gpuchunk_job_write(job, samples, LENGTH));
    assert_ok(gpuchunk_job_finish(job, &result));
    check(result, options);
    gpuchunk_job_free(job);
    munmap(samples, LENGTH);
}

static void shared_buffer(void **state) {
    gpuchunk_options *options = window_on(*state);
    gpuchunk_input input = {.dtype = "i8", .source = GPUCHUNK_BUFFER, .size = LENGTH};
    assert_ok(gpuchunk_buffer_new(fixture.local, LENGTH, &input.buffer));
    add_spikes(gpuchunk_buffer_data(input.buffer));
    check(run_ok(fixture.local, options, input), options);
    gpuchunk_buffer_free(input.buffer);
}

static void batch_in_a_file_as_bitmaps(void **state) {
    gpuchunk_options *options = window_on(*state);
    assert_ok(gpuchunk_options_set_cuts(options, GPUCHUNK_CUTS_BITMAP));
    const uint64_t sizes[] = {LENGTH, 64};
    int fd = make_file("", 0, LENGTH + sizes[1]);
    for (size_t i = 0; i < COUNT(ends) - 1; i++)
        assert_int_equal(pwrite(fd, &spike, 1, (off_t)ends[i] - 1), 1);
    gpuchunk_result *result =
        run_ok(fixture.local, options,
               (gpuchunk_input){"i8", GPUCHUNK_FILE, fd, .items = 2, .sizes = sizes});
    assert_memory_equal(result->lengths, sizes, sizeof sizes);
    assert_int_equal(result->counts[0], COUNT(ends));
    for (size_t i = 0; i < COUNT(ends); i++)
        assert_int_equal(result->bitmap[(ends[i] - 1) / 64], (uint64_t)1 << (ends[i] - 1) % 64);
    assert_int_equal(result->bitmap[(LENGTH + 63) / 64], (uint64_t)1 << 63);
    gpuchunk_result_free(result);
    gpuchunk_options_free(options);
    close(fd);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_EACH_DEVICE(inline_memory),
        ON_EACH_DEVICE(stream_over_tcp),
        ON_EACH_DEVICE(shared_buffer),
        ON_EACH_DEVICE(batch_in_a_file_as_bitmaps),
    };
    return cmocka_run_group_tests(tests, set_up_default_tiles, tear_down);
}
