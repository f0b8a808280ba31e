#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "client/cli/cli.h"

int complain(int status, const char *format, ...) {
    va_list values;
    va_start(values, format);
    (void)fputs("gpuchunk: ", stderr);
    (void)vfprintf(stderr, format, values);
    (void)fputs(status == EXIT_USAGE ? "\nTry 'gpuchunk --help'.\n" : "\n", stderr);
    va_end(values);
    return status;
}

int complain_of_library(const char *file) {
    const gpuchunk_error *error = gpuchunk_last_error();
    if (error->number == EINVAL || error->number == ENOSYS)
        return complain(EXIT_USAGE, "%s", error->message);
    return complain(EXIT_FAILURE, "%s%s%s", file ? file : "", file ? ": " : "", error->message);
}
