/* Reads the value of one option into the arguments. */
#pragma once

#include "client/cli/arguments.h"

/* `id` is as in option_table.h, and `text` is NULL for a flag. Returns an exit status. */
int option_set(struct arguments *arguments, int id, const char *text);
