/* Measures the ceilings, the peers and each row of docs/performance.md in one run. */
#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "tests/bench/bench.h"
#include "tests/bench/gpu.h"

static const struct subject *const subjects[] = {
    &window_subject, &shift_subject, &fastcdc_subject, &xet_subject, &budget_subject,
};

static char **wanted;

/* Rows begin with a capital, and methods do not. */
bool is_wanted(const char *row) {
    bool is_any_named = false;
    for (char **each = wanted; *each; each++) {
        if (strcmp(*each, row) == 0)
            return true;
        is_any_named |= !isupper(**each) == !isupper(*row);
    }
    return !is_any_named;
}

static bool is_known(const char *word) {
    static const char *const rows[] = {"W1", "W2", "W3", "S1", "B1", "X1", "X2", "H1", "H2", "H3",
                                       "L1", "L2", "L3", "L4", "L5", "C1", "C2", "C3", "M1"};
    bool is_found = false;
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        is_found |= strcmp(word, rows[i]) == 0;
    for (size_t i = 0; i < COUNT_OF(subjects); i++)
        is_found |= strcmp(word, subjects[i]->method) == 0;
    return is_found;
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
    wanted = argv + 1;
    for (int i = 1; i < argc; i++)
        if (!is_known(argv[i]))
            die("'%s' is neither a method nor a row of docs/performance.md", argv[i]);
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
    for (size_t i = 0; i < COUNT_OF(subjects); i++) {
        if (!is_wanted(subjects[i]->method))
            continue;
        printf("\n%s\n", subjects[i]->method);
        subjects[i]->own_rows(&service, &ceilings);
        rows_from_the_host(subjects[i], &service, &ceilings);
        row_of_two_cores(subjects[i]);
    }
    if (is_wanted(window_subject.method)) {
        printf("\nthe daemon, with window\n");
        rows_inline(&service, &ceilings);
        rows_of_small_jobs(&service, &ceilings);
        row_of_cold_start();
        row_of_memory();
    }
    service_stop(&service);
    return EXIT_SUCCESS;
}
