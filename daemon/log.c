#include "daemon/log.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>

static bool is_muted;

void log_mute(void) {
    is_muted = true;
}

void log_line(const char *format, ...) {
    if (is_muted)
        return;
    char line[1024];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    (void)fprintf(stderr, "gpuchunkd: %s\n", line);
}
