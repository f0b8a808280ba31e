/* Failures: a stable code, and a message that names the cause. */
#pragma once

#include <stdbool.h>

enum error_code {
    ERROR_NONE,
    ERROR_MALFORMED,
    ERROR_TOO_LARGE,
    ERROR_VERSION,
    ERROR_UNKNOWN_METHOD,
    ERROR_BAD_PARAMETER,
    ERROR_BAD_INPUT,
    ERROR_BAD_REGION,
    ERROR_DENIED,
    ERROR_NO_DEVICE,
    ERROR_NO_MEMORY,
    ERROR_IO,
    ERROR_DEADLINE,
    ERROR_CANCELLED,
    ERROR_BUSY,
    ERROR_DRAINING,
    ERROR_DEVICE_FAILED,
    ERROR_TIMED_OUT,
    ERROR_UNREACHABLE,
    ERROR_DISCONNECTED,
    ERROR_INTERNAL,
};

enum {
    ERROR_MESSAGE_SIZE = 256
};

struct error {
    enum error_code code;
    char message[ERROR_MESSAGE_SIZE];
};

void error_set(struct error *error, enum error_code code, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Sets the error and is false, for `return FAIL(...)`. A macro, so that analysers see the value. */
#define FAIL(...) (error_set(__VA_ARGS__), false)
#define FAIL_NO_MEMORY(error) FAIL(error, ERROR_NO_MEMORY, "out of memory")

/* The code as it is spelled on the wire. */
const char *error_name(enum error_code code);
/* ERROR_INTERNAL for a name that this build does not know. */
enum error_code error_from_name(const char *name);
/* The positive errno value that stands for the code in the C library. */
int error_errno(enum error_code code);
/* Whether the same request may succeed if it is sent again. */
bool error_is_retryable(enum error_code code);
