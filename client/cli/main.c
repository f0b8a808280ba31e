/* gpuchunk: picks the command, and explains them all. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "client/cli/commands.h"
#include "client/cli/complain.h"
#include "client/cli/interrupt.h"
#include "client/cli/option_table.h"
#include "client/cli/progress.h"
#include "protocol/util.h"

struct command_entry {
    const char *name; /* NULL if it is the method's */
    enum command command;
    int (*run)(const struct arguments *arguments);
    const char *usage, *help;
    const char *examples[5]; /* what follows the command and the method */
};

/* The command that a method's name stands for, by its kind of input. */
static const struct command_entry chunk_commands[] = {
    [INPUT_NUMBERS] =
        {NULL,
         COMMAND_CHUNK,
         command_chunk,
         "[OPTION]... FILE",
         "FILE is CSV or other text, a .npy array, or raw with --dtype; - is standard input",
         {"readings.txt", "--format csv --stats signal.npy", "--dtype f32 --summary huge.raw",
          "--column flow,level --time date --plot cuts.svg log.csv",
          "--output chunks.npy signal.npy"}},
    [INPUT_INTEGERS] =
        {NULL,
         COMMAND_CHUNK,
         command_chunk,
         "[OPTION]... FILE",
         "FILE is CSV or other text, a .npy array, or raw with --dtype; - is standard input",
         {"--budget 4096 token-counts.txt", "--budget 1G --offsets row-pointer.npy",
          "--budget 1M --edges --undirected roads.txt",
          "--budget 4096 --output parts.csv --plot parts.svg sizes.npy"}},
    [INPUT_BYTES] =
        {NULL,
         COMMAND_CHUNK,
         command_chunk,
         "[OPTION]... FILE...",
         "FILE is any file, or a directory for all the files under it; - is standard input",
         {"--format csv disk.img", "--summary --format json models/", "--dedup backup-1/ backup-2/",
          "--summary --plot sizes.svg disk.img"}},
};

static const struct command_entry commands[] = {
    {"devices",
     COMMAND_DEVICES,
     command_devices,
     "[OPTION]...",
     "list the daemon's devices, and why any is not valid",
     {"--format json"}},
    {"status",
     COMMAND_STATUS,
     command_status,
     "[OPTION]...",
     "show the running daemon's health and counts; fail unless it is serving",
     {"--format json", "--connect tcp:gpu-host:7040 --key-file key --timeout 2s"}},
    {"keygen",
     COMMAND_KEYGEN,
     command_keygen,
     "FILE",
     "write a new key, for a daemon and its clients over TCP to share",
     {"/etc/gpuchunk/key"}},
    {"plan",
     COMMAND_PLAN,
     command_plan,
     "[OPTION]... FILE | --size BYTES",
     "show a job's device, tile size and memory, without running it",
     {"signal.npy", "--size 4G --device gpu"}},
    {"plan graph",
     COMMAND_GRAPH,
     command_graph,
     "[OPTION]... --edges FILE | --vertices N --edge-count N",
     "size the partitions of a graph that is larger than a GPU",
     {"--vertices 65608366 --edge-count 3612134270 --free 8G", "--edges roads.txt"}},
    {"bench",
     COMMAND_BENCH,
     command_bench,
     "[OPTION]...",
     "measure a daemon's throughput and latency",
     {"--size 1G", "--transport inline --size 16K --concurrency 32"}},
};

static bool has_method(const struct command_entry *entry) {
    return entry->command & (COMMAND_CHUNK | COMMAND_PLAN | COMMAND_BENCH);
}

static void print_words(const struct command_entry *entry, const struct method *method,
                        const char *needed, const char *rest) {
    printf("gpuchunk ");
    if (entry->name)
        printf("%s ", entry->name);
    if (has_method(entry))
        printf("%s %s", method->name, needed);
    puts(rest);
}

static void print_example(const struct command_entry *entry, const struct method *method,
                          size_t number) {
    printf("  ");
    /* Other commands' examples serve all methods, so they lack what one cannot do without. */
    print_words(entry, method,
                entry->name && has_method(entry) && method->input == INPUT_INTEGERS ? "--budget 1M "
                                                                                    : "",
                entry->examples[number]);
}

static void print_overview(void) {
    puts("Usage: gpuchunk COMMAND [OPTION]... [FILE]...\n"
         "Cuts sequences into chunks, on a GPU where there is one.\n\nMethods:");
    for (size_t i = 0; i < METHOD_COUNT; i++)
        printf("  %-10s  %s\n", methods[i].name, methods[i].help);
    puts("\nOther commands:");
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        printf("  %-10s  %s\n", commands[i].name, commands[i].help);
    puts("\nExamples:");
    for (size_t i = 0; i < METHOD_COUNT; i++)
        print_example(&chunk_commands[methods[i].input], &methods[i], 0);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        print_example(&commands[i], &methods[0], 0);
    puts("\n'gpuchunk COMMAND --help' lists a command's options; --version shows the version.\n"
         "The daemon is the one at --connect, $GPUCHUNK_ADDRESS or the default socket. With none,\n"
         "a private one is started.");
}

static void print_help(const struct command_entry *entry, const struct arguments *arguments) {
    printf("Usage: ");
    print_words(entry, arguments->method, "", entry->usage);
    if (entry->name)
        printf("\n  %s\n\nOptions:\n", entry->help);
    else
        printf("\n  %s\n  %s\n\nOptions:\n", arguments->method->help, entry->help);
    options_print_help(arguments);
    puts("\nExamples:");
    for (size_t i = 0; i < COUNT_OF(entry->examples) && entry->examples[i]; i++)
        print_example(entry, arguments->method, i);
}

static const struct method *find_method(const char *name) {
    struct recipe recipe;
    return recipe_init(&recipe, name, &(struct error){0}) ? &methods[recipe.method] : NULL;
}

static int run(int argc, char **argv) {
    bool is_graph = argc > 1 && strcmp(argv[0], "plan") == 0 && strcmp(argv[1], "graph") == 0;
    argc -= is_graph;
    argv += is_graph;
    const struct command_entry *entry = &chunk_commands[0];
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (strcmp(commands[i].name, is_graph ? "plan graph" : argv[0]) == 0)
            entry = &commands[i];

    struct arguments arguments = {.command = entry->command};
    if (has_method(entry)) {
        /* After `plan` and `bench` the method may be left out. */
        bool follows = entry->name && argc > 1 && argv[1][0] != '-';
        argc -= follows;
        argv += follows;
        arguments.method = entry->name && !follows ? &methods[0] : find_method(argv[0]);
        if (!arguments.method)
            return complain(EXIT_USAGE, "unknown %s '%s'", follows ? "method" : "command", argv[0]);
        if (!entry->name)
            entry = &chunk_commands[arguments.method->input];
    }
    int status = arguments_parse(&arguments, argc, argv);
    if (status == 0 && arguments.help)
        print_help(entry, &arguments);
    else if (status == 0)
        status = entry->run(&arguments);
    gpuchunk_options_free(arguments.options);
    return status;
}

/* A socket or a draft must not get the number of a stream that is closed. Using one still fails. */
static void occupy_standard_streams(void) {
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            (void)open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY);
}

int main(int argc, char **argv) {
    occupy_standard_streams();
    interrupt_catch();
    progress_begin();
    int status = 0;
    if (argc < 2)
        status = complain(EXIT_USAGE, "a command is needed");
    else if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0)
        print_overview();
    else if (strcmp(argv[1], "--version") == 0)
        printf("gpuchunk %s\n", gpuchunk_version());
    else
        status = run(argc - 1, argv + 1);
    if (status == 0 && (fflush(stdout) != 0 || ferror(stdout)))
        status = complain_of_output();
    return status;
}
