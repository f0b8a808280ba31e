#include "protocol/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "protocol/util.h"

static const struct {
    const char *name;
    int number;
    bool retryable;
} codes[] = {
    [ERROR_NONE] = {"", 0, false},
    [ERROR_MALFORMED] = {"malformed", EBADMSG, false},
    [ERROR_TOO_LARGE] = {"too_large", EMSGSIZE, false},
    [ERROR_VERSION] = {"version", EPROTONOSUPPORT, false},
    [ERROR_UNKNOWN_METHOD] = {"unknown_method", ENOSYS, false},
    [ERROR_BAD_PARAMETER] = {"bad_parameter", EINVAL, false},
    [ERROR_BAD_INPUT] = {"bad_input", EILSEQ, false},
    [ERROR_BAD_REGION] = {"bad_region", EFAULT, false},
    [ERROR_DENIED] = {"denied", EACCES, false},
    [ERROR_NO_DEVICE] = {"no_device", ENODEV, false},
    [ERROR_NO_MEMORY] = {"no_memory", ENOMEM, false},
    [ERROR_IO] = {"io", EIO, false},
    [ERROR_DEADLINE] = {"deadline", ETIMEDOUT, false},
    [ERROR_CANCELLED] = {"cancelled", ECANCELED, false},
    [ERROR_BUSY] = {"busy", EBUSY, true},
    [ERROR_DRAINING] = {"draining", ESHUTDOWN, true},
    [ERROR_DEVICE_FAILED] = {"device_failed", ENXIO, true},
    [ERROR_TIMED_OUT] = {"timed_out", ETIME, true},
    [ERROR_UNREACHABLE] = {"unreachable", ECONNREFUSED, true},
    [ERROR_DISCONNECTED] = {"disconnected", ECONNRESET, true},
    [ERROR_INTERNAL] = {"internal", EPROTO, false},
};

void error_set(struct error *error, enum error_code code, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    error->code = code;
    (void)vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
}

const char *error_name(enum error_code code) {
    return codes[code].name;
}

enum error_code error_from_name(const char *name) {
    for (size_t code = ERROR_NONE + 1; code < COUNT_OF(codes); code++)
        if (strcmp(codes[code].name, name) == 0)
            return (enum error_code)code;
    return ERROR_INTERNAL;
}

int error_errno(enum error_code code) {
    return codes[code].number;
}

bool error_is_retryable(enum error_code code) {
    return codes[code].retryable;
}
