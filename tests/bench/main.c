/* Measures the ceilings, the peers and each row of docs/performance.md in one run. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "tests/bench/bench.h"
#include "tests/bench/gpu.h"

static char **wanted_rows;

bool is_wanted(const char *row) {
    for (char **each = wanted_rows; *each; each++)
        if (strcmp(*each, row) == 0)
            return true;
    return !*wanted_rows;
}

void die(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    (void)vfprintf(stderr, format, arguments);
    va_end(arguments);
    (void)fputc('\n', stderr);
    exit(EXIT_FAILURE);
}

void must(int status) {
    if (status < 0)
        die("%s", gpuchunk_last_error()->message);
}

double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static int compare_times(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

double percentile(double *times, size_t count, double share) {
    qsort(times, count, sizeof *times, compare_times);
    return times[(size_t)((double)count * share)];
}

double median_seconds(size_t runs, void (*act)(void *context), void *context) {
    double *times = malloc(runs * sizeof *times);
    act(context);
    for (size_t i = 0; i < runs; i++) {
        double start = seconds_now();
        act(context);
        times[i] = seconds_now() - start;
    }
    double median = percentile(times, runs, 0.5);
    free(times);
    return median;
}

void show(const char *row, const char *what, double figure, const char *unit, enum bound bound,
          double target) {
    printf("%-3s %-52s %10.*f %-11s", row, what, figure < 100 ? 1 : 0, figure, unit);
    if (target > 0)
        printf(" target %.*f%s", target < 100 ? 1 : 0, target,
               (bound == AT_LEAST ? figure >= target : figure <= target) ? "" : "  MISSED");
    printf("\n");
    (void)fflush(stdout);
}

int main(int argc, char **argv) {
    (void)argc;
    wanted_rows = argv + 1;
    struct ceilings ceilings = {.has_gpu = gpu_name() != NULL};
    measure_sockets(&ceilings);
    if (ceilings.has_gpu) {
        printf("GPU: %s\n", gpu_name());
        gpu_measure(&ceilings.device_read, &ceilings.link);
        show("", "ceiling: reading device memory", ceilings.device_read / 1e9, "GB/s", 0, 0);
        show("", "ceiling: the link", ceilings.link / 1e9, "GB/s", 0, 0);
    } else {
        printf("There is no GPU, so its rows are skipped.\n");
    }
    struct service service;
    service_start(&service, NULL);
    if (ceilings.has_gpu)
        rows_in_device_memory(&service);
    rows_from_the_host(&service, &ceilings);
    rows_of_small_jobs(&service, &ceilings);
    service_stop(&service);
    rows_on_the_cpu();
    row_of_memory();
    return EXIT_SUCCESS;
}
