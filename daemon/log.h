/* One line to standard error for each event that an operator should know of. */
#pragma once

#include <stdarg.h>
#include <syslog.h>

/* A private daemon logs only errors: its standard error is its client's. */
void log_init(int lowest_priority);

void log_line(int priority, const char *format, ...) __attribute__((format(printf, 2, 3)));
void log_with_list(int priority, const char *format, va_list arguments);

/* A warning that clients can cause. Past a burst they are only counted, so none floods the log. */
void log_client_warning(const char *format, ...) __attribute__((format(printf, 1, 2)));
