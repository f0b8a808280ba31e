#include "client/cli/complain.h"

#include <errno.h>
#include <gpuchunk.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "client/cli/progress.h"
#include "client/cli/quote.h"

int complain(int status, const char *format, ...) {
    progress_erase();
    va_list values;
    va_start(values, format);
    (void)fputs("gpuchunk: ", stderr);
    (void)vfprintf(stderr, format, values);
    (void)fputs(status == EXIT_USAGE ? "\nTry 'gpuchunk --help'.\n" : "\n", stderr);
    va_end(values);
    return status;
}

int complain_of_library(void) {
    const gpuchunk_error *error = gpuchunk_last_error();
    return complain(error->number == EINVAL || error->number == ENOSYS ? EXIT_USAGE : EXIT_FAILURE,
                    "%s", error->message);
}

int complain_of_file(const char *path, const char *problem) {
    char quoted[QUOTED_ROOM];
    return complain(EXIT_FAILURE, "%s: %s",
                    strcmp(path, "-") == 0 ? "standard input" : quote(quoted, FORMAT_TABLE, path),
                    problem);
}

int complain_of_output(void) {
    return complain(EXIT_FAILURE, "cannot write the output: %s", strerror(errno));
}

int complain_of_writing(const char *path) {
    const char *cause = strerror(errno);
    char quoted[QUOTED_ROOM];
    return complain(EXIT_FAILURE, "cannot write %s: %s", quote(quoted, FORMAT_TABLE, path), cause);
}

bool succeeds(int status, struct error *error) {
    const gpuchunk_error *last = gpuchunk_last_error();
    return status >= 0 || FAIL(error, error_from_name(last->code), "%s", last->message);
}
