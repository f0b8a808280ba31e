#include "client/cli/workload.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "client/cli/cli.h"

/* A quiet level, with a spike every 2,048 to 4,095 samples. */
static void generate(float *samples, uint64_t count) {
    uint64_t state = 1;
    uint64_t next_spike = 2048;
    for (uint64_t i = 0; i < count; i++) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        samples[i] = 1000 + (float)(state >> 48) * 0x1p-16F;
        if (i == next_spike) {
            samples[i] += 500;
            next_spike += 2048 + (state >> 53);
        }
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

int workload_init(struct workload *workload, gpuchunk_client *client, enum transport transport,
                  uint64_t size) {
    gpuchunk_input *input = &workload->input;
    *workload = (struct workload){.input = {.dtype = "f32", .size = size}};
    void *samples;
    if (transport == TRANSPORT_SHARED) {
        input->source = GPUCHUNK_BUFFER;
        if (gpuchunk_buffer_new(client, size, &input->buffer) < 0)
            return complain_of_library(NULL);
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
    generate(samples, size / sizeof(float));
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
