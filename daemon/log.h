/* One line to standard error for each event that an operator should know of. */
#pragma once

void log_line(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Silences log_line, for a private daemon: its standard error is its client's. */
void log_mute(void);
