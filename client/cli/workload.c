#include "client/cli/workload.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "client/cli/complain.h"

static uint64_t next_random(uint64_t *state) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return *state >> 32;
}

/* The bits of a whole number from 1 to 127, which every type holds exactly. */
static uint64_t encode(enum dtype dtype, uint64_t number) {
    static const struct {
        unsigned fraction_bits, bias;
    } floats[DTYPE_COUNT] = {[DTYPE_F16] = {10, 15},
                             [DTYPE_BF16] = {7, 127},
                             [DTYPE_F32] = {23, 127},
                             [DTYPE_F64] = {52, 1023}};
    unsigned bits = floats[dtype].fraction_bits;
    unsigned exponent = 63 - (unsigned)__builtin_clzll(number);
    /* The number's leading bit lands in the exponent, and adds the 1 that is taken off. */
    return bits ? ((uint64_t)(floats[dtype].bias + exponent - 1) << bits) +
                      (number << (bits - exponent))
                : number;
}

/* Bytes are random. Numbers are quiet, and every 2,048 to 4,095 samples leap to another level, past
 * a spike. */
static void generate(char *samples, uint64_t count, const struct recipe *recipe) {
    enum {
        NOISE = 4,
        LOW = 40,
        HIGH = 60,
        SPIKE = 127,
    };
    uint64_t state = 1;
    if (methods[recipe->method].input == INPUT_BYTES) {
        for (uint64_t i = 0; i < count; i++)
            samples[i] = (char)(next_random(&state) >> 24);
        return;
    }
    size_t width = dtype_size(recipe->dtype);
    uint64_t level = LOW;
    uint64_t next_leap = 2048;
    for (uint64_t i = 0; i < count; i++) {
        uint64_t number = level + (next_random(&state) * NOISE >> 32);
        if (i == next_leap) {
            level = LOW + HIGH - level;
            number = SPIKE;
            next_leap += 2048 + (next_random(&state) >> 21);
        }
        memcpy(samples + i * width, &(uint64_t){encode(recipe->dtype, number)}, width);
    }
}

/* A memfd stands for a file that is wholly in the page cache. */
static void *map_file(gpuchunk_input *input) {
    input->source = GPUCHUNK_FILE;
    input->fd = memfd_create("gpuchunk-bench", MFD_CLOEXEC);
    if (input->fd < 0 || ftruncate(input->fd, (off_t)input->size) != 0)
        return MAP_FAILED;
    return mmap(NULL, input->size, PROT_READ | PROT_WRITE, MAP_SHARED, input->fd, 0);
}

int workload_init(struct workload *workload, gpuchunk_client *client, const struct recipe *recipe,
                  enum transport transport, uint64_t size) {
    gpuchunk_input *input = &workload->input;
    *workload = (struct workload){.input = {.dtype = dtype_name(recipe->dtype), .size = size}};
    void *samples;
    if (transport == TRANSPORT_SHARED) {
        input->source = GPUCHUNK_BUFFER;
        if (gpuchunk_buffer_new(client, size, &input->buffer) < 0)
            return complain_of_library();
        samples = gpuchunk_buffer_data(input->buffer);
    } else if (transport == TRANSPORT_FILE) {
        samples = map_file(input);
    } else {
        samples = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    }
    if (samples == MAP_FAILED)
        return complain(EXIT_FAILURE, "cannot hold the input: %s", strerror(errno));
    workload->samples = samples;
    workload->size = size;
    if (transport == TRANSPORT_INLINE)
        input->data = samples;
    if (transport == TRANSPORT_STREAM)
        *input = (gpuchunk_input){.dtype = input->dtype, .source = GPUCHUNK_STREAM};
    generate(samples, size / dtype_size(recipe->dtype), recipe);
    return 0;
}

void workload_done(struct workload *workload) {
    if (workload->input.buffer)
        gpuchunk_buffer_free(workload->input.buffer);
    else if (workload->samples)
        munmap(workload->samples, workload->size);
    if (workload->input.source == GPUCHUNK_FILE && workload->input.fd >= 0)
        close(workload->input.fd);
}
