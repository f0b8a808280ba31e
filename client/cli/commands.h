/* The commands. Each returns the exit status. */
#pragma once

#include "client/cli/arguments.h"

int command_chunk(const struct arguments *arguments);
int command_devices(const struct arguments *arguments);
int command_status(const struct arguments *arguments);
int command_keygen(const struct arguments *arguments);
int command_plan(const struct arguments *arguments);
int command_graph(const struct arguments *arguments);
int command_bench(const struct arguments *arguments);
