/* Which options there are, which command takes which, and their help. */
#pragma once

#include <getopt.h>
#include <string.h>

#include "client/cli/arguments.h"

enum option_id {
    OPTION_COLUMN,
    OPTION_TIME,
    OPTION_HEADER,
    OPTION_DELIMITER,
    OPTION_DECIMAL,
    OPTION_DTYPE, /* those up to here are for files of numbers */
    OPTION_EDGES,
    OPTION_UNDIRECTED,
    OPTION_SUMMARY,
    OPTION_DEDUP,
    OPTION_SIZE,
    OPTION_TRANSPORT,
    OPTION_CONCURRENCY,
    OPTION_DURATION,
    OPTION_VERTICES,
    OPTION_EDGE_COUNT,
    OPTION_VERTEX_BYTES,
    OPTION_EDGE_BYTES,
    OPTION_FREE,
    OPTION_SHARE,
    OPTION_DEVICE,
    OPTION_DEADLINE,
    OPTION_FORMAT,
    OPTION_CHUNK_FORMAT,
    OPTION_OUTPUT,
    OPTION_PLOT,
    OPTION_CONNECT,
    OPTION_KEY_FILE,
    OPTION_TIMEOUT,
    OPTION_HELP,
    OPTION_COUNT, /* the method's parameters follow */
};

enum {
    FIRST_OPTION_VALUE = 256, /* past every short option */
    OPTION_LIST_SIZE = OPTION_COUNT + sizeof(union params) / sizeof(union param_value) + 1,
    FILE_COMMANDS = COMMAND_CHUNK | COMMAND_PLAN,
};

extern const struct option_entry {
    const char *name, *value;
    unsigned commands;
    const char *help;
} option_table[OPTION_COUNT];

static inline bool param_names_a_file(const struct param *param) {
    return strcmp(param->name, ACTIVE_PARAM) == 0;
}

/* The command's options, for getopt_long. The value of each is its id plus FIRST_OPTION_VALUE. */
void options_list(const struct arguments *arguments, struct option list[OPTION_LIST_SIZE]);
void options_print_help(const struct arguments *arguments);
