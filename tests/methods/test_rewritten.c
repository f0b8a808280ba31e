/* A client may rewrite its shared buffer while a job reads it. That spoils the answer, but the
 * chunks must still cover the input in order. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tests/methods/cases.h"

enum {
    SIZE = 512 << 10,
    LONGEST_PATCH = 64 << 10,
};

/* The writer has a mapping of its own, as a client has, so a thread sanitizer sees no race. */
struct buffer {
    uint8_t *read, *written;
    uint64_t state;
    _Atomic bool is_done;
};

static void rewrite_patch(struct buffer *buffer) {
    uint64_t length = 1 + random_below(&buffer->state, LONGEST_PATCH);
    uint8_t *patch = buffer->written + random_below(&buffer->state, SIZE - length + 1);
    uint64_t values = (uint64_t)PICK(&buffer->state, 1, 2, 256);
    for (uint64_t i = 0; i < length; i++)
        patch[i] = (uint8_t)random_below(&buffer->state, values);
}

static void *keep_rewriting(void *argument) {
    struct buffer *buffer = argument;
    while (!buffer->is_done)
        rewrite_patch(buffer);
    return NULL;
}

static void map_twice(struct buffer *buffer) {
    int fd = memfd_create("input", MFD_CLOEXEC);
    assert_int_equal(ftruncate(fd, SIZE), 0);
    buffer->read = mmap(NULL, SIZE, PROT_READ, MAP_SHARED, fd, 0);
    buffer->written = mmap(NULL, SIZE, PROT_WRITE, MAP_SHARED, fd, 0);
    assert_true(buffer->read != MAP_FAILED && buffer->written != MAP_FAILED);
    close(fd);
}

static void check_case(uint64_t *state, uint64_t number, struct trial *trial, const void *recipe) {
    /* A failed case leaves its thread running. */
    struct buffer *buffer = calloc(1, sizeof *buffer);
    buffer->state = *state + number;
    map_twice(buffer);
    trial->recipe = *(const struct recipe *)recipe;
    uint64_t length = SIZE / dtype_size(trial->recipe.dtype);
    uint64_t *ends = malloc(length * sizeof *ends);
    trial->form = CUTS_ENDS;
    trial->data = buffer->read;
    trial->lengths = &length;
    trial->tile = 1000 + random_below(state, length);

    pthread_t writer;
    assert_int_equal(pthread_create(&writer, NULL, keep_rewriting, buffer), 0);
    uint64_t count = runner_run(trial, ends);
    buffer->is_done = true;
    pthread_join(writer, NULL);

    assert_true(count > 0);
    for (uint64_t i = 0; i < count; i++)
        assert_true(ends[i] > (i ? ends[i - 1] : 0));
    assert_int_equal(ends[count - 1], length);
    munmap(buffer->read, SIZE);
    munmap(buffer->written, SIZE);
    free(buffer);
    free(ends);
}

static struct recipe recipe_of(const char *method, enum dtype dtype) {
    struct recipe recipe;
    struct error error;
    assert_true(recipe_init(&recipe, method, &error));
    recipe.dtype = dtype;
    return recipe;
}

int main(int argc, char **argv) {
    struct recipe xet = recipe_of("xet", DTYPE_U8);
    struct recipe fastcdc = recipe_of("fastcdc", DTYPE_U8);
    fastcdc.params.fastcdc.min = 64;
    fastcdc.params.fastcdc.avg = 256;
    fastcdc.params.fastcdc.max = 1025;
    struct recipe budget = recipe_of("budget", DTYPE_U8);
    budget.params.budget.budget = 200;
    budget.params.budget.oversize = OVERSIZE_ALONE;
    struct recipe shift = recipe_of("shift", DTYPE_F64);
    shift.params.shift.stats = true;
    const struct CMUnitTest tests[] = {
        FAMILY_ON(cpu, "xet", 40, check_case, &xet),
        FAMILY_ON(cpu, "fastcdc", 40, check_case, &fastcdc),
        FAMILY_ON(cpu, "budget", 40, check_case, &budget),
        FAMILY_ON(cpu, "shift", 40, check_case, &shift),
    };
    (void)argc;
    return run_cases(tests, COUNT_OF(tests), argv);
}
