/* The C library's time for `window` on float32, as the median in microseconds.
 *
 *     c_caller ADDRESS ROUNDS SIZE            the samples are on standard input
 *     c_caller ADDRESS ROUNDS SIZE OFFSET     a CUDA IPC handle is */
#include <gpuchunk.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum {
    ROUND_LIMIT = 10000,
    INPUT_LIMIT = 1 << 20
};

static void check(int status) {
    if (status >= 0)
        return;
    (void)fprintf(stderr, "%s\n", gpuchunk_last_error()->message);
    exit(1);
}

static double microseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static int compare(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

int main(int count, char **arguments) {
    static char given[INPUT_LIMIT];
    static double times[ROUND_LIMIT];
    size_t rounds = count > 3 ? strtoul(arguments[2], NULL, 10) : 0;
    if (rounds == 0 || rounds > ROUND_LIMIT || fread(given, 1, sizeof given, stdin) == 0)
        return 2;
    gpuchunk_client *client;
    gpuchunk_options *options;
    check(gpuchunk_client_open(arguments[1], &client));
    check(gpuchunk_options_new("window", &options));
    gpuchunk_input input = {.dtype = "f32", .size = strtoull(arguments[3], NULL, 10)};
    if (count > 4) {
        input.source = GPUCHUNK_BUFFER;
        input.offset = strtoull(arguments[4], NULL, 10);
        check(
            gpuchunk_buffer_from_cuda_ipc(client, given, input.offset + input.size, &input.buffer));
    } else {
        input.data = given;
    }
    for (size_t i = 0; i < rounds; i++) {
        double began = microseconds();
        gpuchunk_result *result;
        check(gpuchunk_run(client, options, &input, &result));
        gpuchunk_result_free(result);
        times[i] = microseconds() - began;
    }
    qsort(times, rounds, sizeof *times, compare);
    printf("%f\n", times[rounds / 2]);
    return 0;
}
