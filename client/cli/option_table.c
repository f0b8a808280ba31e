#include "client/cli/option_table.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    PLACING_COMMANDS = FILE_COMMANDS | COMMAND_BENCH | COMMAND_GRAPH,
    DAEMON_COMMANDS = PLACING_COMMANDS | COMMAND_DEVICES | COMMAND_STATUS,
};

const struct option_entry option_table[OPTION_COUNT] = {
    [OPTION_COLUMN] = {"column", "LIST", FILE_COMMANDS,
                       "names or numbers from 1, such as a,b,3, or all"},
    [OPTION_TIME] = {"time", "COLUMN", FILE_COMMANDS,
                     "show this column for each chunk's first and last reading"},
    [OPTION_HEADER] = {"header", "LINE", FILE_COMMANDS,
                       "the line of the names; 2-4 to skip 3 and 4 too; 0 for none (detected)"},
    [OPTION_DELIMITER] = {"delimiter", "WORD", FILE_COMMANDS,
                          "comma, semicolon, tab, bar or space (detected)"},
    [OPTION_DECIMAL] = {"decimal", "WORD", FILE_COMMANDS,
                        "point or comma; thousands may then be set apart (detected)"},
    [OPTION_EDGES] = {"edges", NULL, FILE_COMMANDS | COMMAND_GRAPH,
                      "FILE lists a graph's edges, with two vertex ids a line"},
    [OPTION_UNDIRECTED] = {"undirected", NULL, FILE_COMMANDS | COMMAND_GRAPH,
                           "each edge of the list counts for both its ends"},
    [OPTION_DTYPE] = {"dtype", "TYPE", COMMAND_CHUNK | COMMAND_PLAN | COMMAND_BENCH,
                      "the type of raw input: " DTYPE_NAMES},
    [OPTION_SUMMARY] = {"summary", NULL, COMMAND_CHUNK, "count the chunks, and do not list them"},
    [OPTION_DEDUP] = {"dedup", NULL, COMMAND_CHUNK,
                      "show how much the files share, and what each adds"},
    [OPTION_SIZE] = {"size", "BYTES", COMMAND_PLAN | COMMAND_BENCH,
                     "a job's input, such as 4096, 16K, 64M or 4G"},
    [OPTION_TRANSPORT] = {"transport", "NAME", COMMAND_BENCH,
                          "inline, stream, shared or file (shared; over TCP, inline)"},
    [OPTION_CONCURRENCY] = {"concurrency", "N", COMMAND_BENCH, "jobs in flight (1)"},
    [OPTION_DURATION] = {"duration", "TIME", COMMAND_BENCH, "how long to start new jobs (3s)"},
    [OPTION_VERTICES] = {"vertices", "N", COMMAND_GRAPH, "how many the graph has"},
    [OPTION_EDGE_COUNT] = {"edge-count", "N", COMMAND_GRAPH, "how many edges it has"},
    [OPTION_VERTEX_BYTES] = {"vertex-bytes", "N", COMMAND_GRAPH, "the state of a vertex (8)"},
    [OPTION_EDGE_BYTES] = {"edge-bytes", "N", COMMAND_GRAPH, "the size of an edge (4)"},
    [OPTION_FREE] = {"free", "BYTES", COMMAND_GRAPH,
                     "the memory to plan for, such as 16G (what the GPU has free)"},
    [OPTION_SHARE] = {"share", "X", COMMAND_GRAPH,
                      "how much of the capacity stays resident, from 0 to below 1"},
    [OPTION_DEVICE] = {"device", "DEVICE", PLACING_COMMANDS,
                       "auto, gpu, cpu or a GPU's number (auto)"},
    [OPTION_DEADLINE] = {"deadline", "TIME", COMMAND_CHUNK | COMMAND_BENCH,
                         "fail a job that takes longer, such as 500ms or 2s"},
    [OPTION_FORMAT] = {"format", "FORMAT", DAEMON_COMMANDS & ~COMMAND_CHUNK,
                       "table, csv or json (table)"},
    [OPTION_CHUNK_FORMAT] = {"format", "FORMAT", COMMAND_CHUNK,
                             "table, csv, json or npy (by the name of --output, or else table)"},
    [OPTION_OUTPUT] = {"output", "FILE", COMMAND_CHUNK,
                       "write the results there, if the whole run succeeds"},
    [OPTION_PLOT] = {"plot", "FILE", COMMAND_CHUNK, "draw the chunks there, as SVG"},
    [OPTION_CONNECT] = {"connect", "ADDRESS", DAEMON_COMMANDS, "unix:PATH or tcp:HOST:PORT"},
    [OPTION_KEY_FILE] = {"key-file", "FILE", DAEMON_COMMANDS,
                         "the daemon's key, for TCP ($GPUCHUNK_KEY_FILE)"},
    [OPTION_TIMEOUT] = {"timeout", "TIME", DAEMON_COMMANDS,
                        "give up on a daemon that is silent for this long (30s)"},
    [OPTION_HELP] = {"help", NULL, DAEMON_COMMANDS | COMMAND_KEYGEN, "show this help"},
};

static bool takes_a_value(const struct param *param) {
    return param->kind != PARAM_FLAG || param_names_a_file(param);
}

static bool takes(const struct arguments *arguments, int id) {
    if (!(option_table[id].commands & arguments->command))
        return false;
    if (id == OPTION_EDGES || id == OPTION_UNDIRECTED)
        return !arguments->method || arguments->method->input == INPUT_INTEGERS;
    if (id == OPTION_DEDUP)
        return arguments_take_bytes(arguments);
    return id > OPTION_DTYPE || !arguments_take_bytes(arguments);
}

void options_list(const struct arguments *arguments, struct option list[OPTION_LIST_SIZE]) {
    for (int id = 0; id < OPTION_COUNT; id++)
        if (takes(arguments, id))
            *list++ = (struct option){option_table[id].name, option_table[id].value != NULL, NULL,
                                      FIRST_OPTION_VALUE + id};
    for (size_t i = 0; arguments->method && i < arguments->method->param_count; i++)
        *list++ = (struct option){arguments->method->params[i].name,
                                  takes_a_value(&arguments->method->params[i]), NULL,
                                  FIRST_OPTION_VALUE + OPTION_COUNT + (int)i};
}

static void print_option(const char *name, const char *value, const char *help) {
    printf("  --%s %-*s  %s", name, 17 - (int)strlen(name), value ? value : "", help);
}

static void print_param(const struct param *param) {
    static const char *const values[] = {
        [PARAM_INTEGER] = "N", [PARAM_REAL] = "X", [PARAM_FLAG] = NULL, [PARAM_CHOICE] = "WORD"};
    print_option(param->name, param_names_a_file(param) ? "FILE" : values[param->kind],
                 param->help);
    if (param->kind == PARAM_CHOICE) {
        char words[PARAM_WORDS_SIZE];
        param_join_words(param, words);
        printf(": %s (%s)", words, param->words[0]);
    } else if (param->kind == PARAM_REAL) {
        printf(" (%g)", param->preset.real);
    } else if (param->preset.integer == LENGTH_LIMIT) {
        printf(" (no limit)");
    } else if (param->kind == PARAM_INTEGER && param->preset.integer >= param->least.integer) {
        printf(" (%" PRIu64 ")", param->preset.integer);
    }
    putchar('\n');
}

void options_print_help(const struct arguments *arguments) {
    for (size_t i = 0; arguments->method && i < arguments->method->param_count; i++)
        print_param(&arguments->method->params[i]);
    for (int id = 0; id < OPTION_COUNT; id++) {
        if (takes(arguments, id)) {
            print_option(option_table[id].name, option_table[id].value, option_table[id].help);
            putchar('\n');
        }
    }
}
