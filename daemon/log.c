#include "daemon/log.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum {
    WARNINGS_PER_BURST = 10,
    BURST_SECONDS = 60
};

static int lowest = LOG_INFO;
static bool is_journal;

void log_init(int lowest_priority) {
    lowest = lowest_priority;
    /* The variable may be inherited by a process whose standard error goes elsewhere. */
    const char *journal = getenv("JOURNAL_STREAM");
    struct stat status;
    if (!journal || fstat(STDERR_FILENO, &status) != 0)
        return;
    char own[48];
    (void)snprintf(own, sizeof own, "%ju:%ju", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino);
    is_journal = strcmp(own, journal) == 0;
}

void log_with_list(int priority, const char *format, va_list arguments) {
    if (priority > lowest)
        return;
    char line[1024];
    (void)vsnprintf(line, sizeof line, format, arguments);
    /* What a client sent must not forge a line, or steer a terminal. */
    for (char *at = line; *at; at++)
        if (*at < ' ' || *at > '~')
            *at = '?';
    if (is_journal)
        (void)fprintf(stderr, "<%d>%s\n", priority, line);
    else
        (void)fprintf(stderr, "gpuchunkd: %s\n", line);
}

void log_line(int priority, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    log_with_list(priority, format, arguments);
    va_end(arguments);
}

static bool has_room_in_burst(void) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static time_t burst_end;
    static unsigned count;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    pthread_mutex_lock(&lock);
    if (now.tv_sec >= burst_end) {
        burst_end = now.tv_sec + BURST_SECONDS;
        count = 0;
    }
    unsigned number = ++count;
    pthread_mutex_unlock(&lock);
    if (number == WARNINGS_PER_BURST + 1)
        log_line(LOG_WARNING, "for the rest of this minute, only the metrics count such warnings");
    return number <= WARNINGS_PER_BURST;
}

void log_client_warning(const char *format, ...) {
    if (!has_room_in_burst())
        return;
    va_list arguments;
    va_start(arguments, format);
    log_with_list(LOG_WARNING, format, arguments);
    va_end(arguments);
}
