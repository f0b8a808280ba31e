/* The CPU back end, and the command line with no daemon running. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tests/bench/bench.h"

enum {
    SAMPLES = 1 << 27
};

static double samples_a_second(const char *threads) {
    struct service service;
    service_start(&service, "--devices", "none", "--threads", threads, NULL);
    gpuchunk_input input = {.source = GPUCHUNK_BUFFER, .size = SAMPLES * sizeof(float)};
    must(gpuchunk_buffer_new(service.client, input.size, &input.buffer));
    void *samples = gpuchunk_buffer_data(input.buffer);
    make_signal(SIGNAL_BURSTS, DTYPE_F32, samples, SAMPLES);
    double seconds = task_time(task_for(service.client, "cpu", input, samples), 5);
    gpuchunk_buffer_free(input.buffer);
    service_stop(&service);
    return SAMPLES / seconds;
}

/* The first line that a command prints. */
static void run_command(const char *command, char *line, int size) {
    FILE *output = popen(command, "r"); /* NOLINT(cert-env33-c): the commands are our own */
    *line = '\0';
    if (!output || !fgets(line, size, output) || pclose(output) != 0)
        die("this failed: %s", command);
}

static double peer_samples_a_second(void) {
    char line[64];
    run_command("python3 " PEER_SCRIPT, line, sizeof line);
    double rate = strtod(line, NULL);
    show("", "peer: bottleneck, one core", rate / 1e6, "M samples/s", 0, 0);
    return rate;
}

static void run_command_line(void *path) {
    char command[256];
    char line[256];
    (void)snprintf(command, sizeof command, "exec gpuchunk window --summary --format json %s",
                   (const char *)path);
    run_command(command, line, sizeof line);
    if (!strstr(line, "\"chunk_count\":5"))
        die("the command line gave the wrong answer: %s", line);
}

static void measure_cold_start(void) {
    char path[] = "/tmp/gpuchunk-bench-XXXXXX";
    FILE *file = fdopen(mkstemp(path), "w");
    for (int i = 1; file && i <= 4500; i++)
        (void)fprintf(file, "%d\n", i % 1000 ? 100 : 600);
    if (!file || fclose(file) != 0)
        die("cannot write a temporary file");
    show("L5", "the command line on a small file, start to exit",
         median_seconds(21, run_command_line, path) * 1e3, "ms", AT_MOST, 50);
    unlink(path);
}

void rows_on_the_cpu(void) {
    if (is_wanted("L5"))
        measure_cold_start();
    if (!is_wanted("C1") && !is_wanted("C3"))
        return;
    double one = samples_a_second("1");
    if (is_wanted("C1"))
        show("C1", "one core", one / 1e6, "M samples/s", AT_LEAST,
             10 * peer_samples_a_second() / 1e6);
    if (is_wanted("C3"))
        show("C3", "two cores", samples_a_second("2") / 1e6, "M samples/s", AT_LEAST,
             1.7 * one / 1e6);
}
