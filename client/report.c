#include "client/report.h"

#include <string.h>

static _Thread_local gpuchunk_error last_error = {.code = ""};

_Static_assert(sizeof last_error.message == ERROR_MESSAGE_SIZE, "messages are copied whole");

void error_publish(const struct error *error, gpuchunk_error *published) {
    published->code = error_name(error->code);
    published->number = error_errno(error->code);
    published->retryable = error_is_retryable(error->code);
    memcpy(published->message, error->message, sizeof published->message);
}

int report_error(const struct error *error) {
    error_publish(error, &last_error);
    return -last_error.number;
}

int report_misuse(const char *function, const char *problem) {
    struct error error;
    error_set(&error, ERROR_BAD_PARAMETER, "%s: %s", function, problem);
    return report_error(&error);
}

int report_no_memory(void) {
    struct error error;
    (void)FAIL_NO_MEMORY(&error);
    return report_error(&error);
}

const gpuchunk_error *gpuchunk_last_error(void) {
    return &last_error;
}
