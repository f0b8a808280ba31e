#include "client/cli/arguments.h"

#include <string.h>

#include "client/cli/complain.h"
#include "client/cli/destination.h"
#include "client/cli/option_table.h"
#include "client/cli/option_value.h"
#include "client/cli/progress.h"
#include "client/clock.h"
#include "protocol/placement.h"

static int refuse_option(const char *word) {
    if (optopt >= FIRST_OPTION_VALUE)
        return complain(EXIT_USAGE, "%.*s takes no value", (int)strcspn(word, "="), word);
    return optopt ? complain(EXIT_USAGE, "unknown option '-%c'", optopt)
                  : complain(EXIT_USAGE, "unknown option '%s'", word);
}

static bool begin_options(struct arguments *arguments) {
    static const enum dtype usual[] = {
        [INPUT_NUMBERS] = DTYPE_F32, [INPUT_INTEGERS] = DTYPE_U32, [INPUT_BYTES] = DTYPE_U8};
    (void)recipe_init(&arguments->recipe, arguments->method->name, &(struct error){0});
    arguments->reading.kind = arguments->method->input;
    arguments->recipe.dtype = usual[arguments->method->input];
    return gpuchunk_options_new(arguments->method->name, &arguments->options) == 0;
}

static int check_reading(const struct arguments *arguments) {
    const struct reading *reading = &arguments->reading;
    bool is_table = reading->columns || reading_describes_text(reading);
    if (reading->is_undirected && !reading->is_edges)
        return complain(EXIT_USAGE, "--undirected needs --edges");
    if (reading->is_edges &&
        (is_table || reading->dtype || arguments->recipe.params.budget.offsets))
        return complain(EXIT_USAGE,
                        "--edges does not go with --offsets, --dtype or a table's options");
    if (reading->dtype && is_table)
        return complain(EXIT_USAGE, "--dtype is for raw numbers, which have no columns");
    return 0;
}

static int settle_output(struct arguments *arguments) {
    const char *output = arguments->output;
    if (!arguments->has_format)
        arguments->format = HAS_SUFFIX(output, "csv")             ? FORMAT_CSV
                            : HAS_SUFFIX(output, "json", "jsonl") ? FORMAT_JSON
                            : HAS_SUFFIX(output, "npy")           ? FORMAT_NPY
                                                                  : FORMAT_TABLE;
    if (!arguments->has_format && HAS_SUFFIX(output, "svg", "npz", "tsv", "xlsx", "parquet", "gz"))
        return complain(EXIT_USAGE,
                        "--output writes a table, .csv, .json or .npy, and --plot draws");
    bool has_many = arguments->files[0] && arguments->files[1];
    if (arguments->format == FORMAT_NPY &&
        (arguments->summary || arguments->dedup || arguments->reading.time || has_many))
        return complain(EXIT_USAGE, "a .npy array lists one file's chunks: for --summary, --dedup, "
                                    "--time or several files, use CSV or JSON");
    return 0;
}

static int end_options(struct arguments *arguments) {
    struct error error;
    if (!recipe_check(&arguments->recipe, &error))
        return complain(EXIT_USAGE, "%s", error.message);
    if (arguments->dedup && recipe_columns(&arguments->recipe).count == 0)
        return complain(EXIT_USAGE, "--dedup needs a digest");
    if (arguments->active && arguments->command == COMMAND_BENCH)
        return complain(EXIT_USAGE, "bench makes its own input, which has no active flags");
    if (arguments->summary && !arguments->dedup && !arguments->plot)
        (void)gpuchunk_options_set_cuts(arguments->options, GPUCHUNK_CUTS_COUNT);
    return settle_output(arguments);
}

int arguments_parse(struct arguments *arguments, int argc, char **argv) {
    arguments->transport = TRANSPORT_BEST;
    arguments->concurrency = 1;
    arguments->reading.on_read = progress_follow;
    arguments->connection.timeout_ms = DEFAULT_TIMEOUT_MS;
    arguments->graph =
        (struct graph){.vertex_bytes = 8, .edge_bytes = 4, .share = -1, .device = PLACE_AUTO};
    arguments->duration_ms = 3000;
    if (arguments->method && !begin_options(arguments))
        return complain_of_library();

    struct option list[OPTION_LIST_SIZE] = {0};
    options_list(arguments, list);
    for (int found; (found = getopt_long(argc, argv, ":h", list, NULL)) != -1;) {
        if (found == ':')
            return complain(EXIT_USAGE, "%s needs a value", argv[optind - 1]);
        if (found == '?')
            return refuse_option(argv[optind - 1]);
        int id = found == 'h' ? OPTION_HELP : found - FIRST_OPTION_VALUE;
        int status = option_set(arguments, id, optarg);
        if (status != 0)
            return status;
    }
    arguments->files = argv + optind;
    int file_limit =
        arguments->command == COMMAND_CHUNK && arguments_take_bytes(arguments)
            ? argc
            : arguments->command & (FILE_COMMANDS | COMMAND_KEYGEN) || arguments->reading.is_edges;
    if (argc - optind > file_limit)
        return complain(EXIT_USAGE, "unexpected argument '%s'", arguments->files[file_limit]);
    int status = arguments->help ? 0 : check_reading(arguments);
    return status == 0 && arguments->method && !arguments->help ? end_options(arguments) : status;
}
