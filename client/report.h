/* How failures leave the library. */
#pragma once

#include "client/gpuchunk.h"
#include "protocol/error.h"

void error_publish(const struct error *error, gpuchunk_error *published);

/* Each sets the thread's last error and returns its negative errno value. */
int report_error(const struct error *error);
int report_misuse(const char *function, const char *problem);
int report_no_memory(void);

#define REPORT_NULL() report_misuse(__func__, "a required argument is NULL")
