/* The CPU back end, and the command line with no daemon running. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tests/bench/bench.h"

double task_rate_on_cpu(struct task model, const char *threads) {
    struct service service;
    service_start(&service, "--devices", "none", "--threads", threads, NULL);
    /* A core takes a third of a second over this much for `shift`, and less for the others. */
    uint64_t size = (model.subject == &shift_subject ? 64 : 256) * MIB;
    struct task task = task_on_buffer(model.subject, service.client, "cpu", size);
    task.recipe = model.recipe;
    double seconds = task_time(task, 5);
    gpuchunk_buffer_free(task.input.buffer);
    service_stop(&service);
    return (double)task.input.size / seconds;
}

void row_of_two_cores(const struct subject *subject) {
    if (!is_wanted("C3"))
        return;
    struct task model = task_for(subject, NULL, "cpu", (gpuchunk_input){0}, NULL);
    double one = task_rate_on_cpu(model, "1");
    show("C3", "two cores, against one", task_rate_on_cpu(model, "2") / one, "times", AT_LEAST,
         1.7);
}

/* The first line that a command prints. */
static void run_command(const char *command, char *line, int size) {
    FILE *output = popen(command, "r"); /* NOLINT(cert-env33-c): the commands are our own */
    *line = '\0';
    if (!output || !fgets(line, size, output) || pclose(output) != 0)
        die("this failed: %s", command);
}

double peer_figure(const char *command) {
    char whole[256];
    char line[64];
    (void)snprintf(whole, sizeof whole, "python3 tests/bench/%s", command);
    run_command(whole, line, sizeof line);
    return strtod(line, NULL);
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

void row_of_cold_start(void) {
    if (!is_wanted("L5"))
        return;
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
