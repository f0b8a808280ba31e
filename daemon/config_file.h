/* Reads a file of `key = value` lines. */
#pragma once

#include "protocol/error.h"

/* The value is only valid during the call. */
typedef bool config_file_handler(void *context, const char *key, const char *value,
                                 struct error *error);

/* Stops at the first fault, whose message names the file and the line. */
bool config_file_read(const char *path, config_file_handler *handle, void *context,
                      struct error *error);
