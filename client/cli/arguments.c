#include "client/cli/arguments.h"

#include <ctype.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "client/cli/cli.h"
#include "client/cli/decimal.h"
#include "client/cli/destination.h"
#include "client/cli/progress.h"
#include "client/clock.h"
#include "protocol/amount.h"
#include "protocol/placement.h"
#include "protocol/util.h"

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
    PARAM_LIMIT = sizeof(union params) / sizeof(union param_value),
    CONCURRENCY_LIMIT = 65536,
    FILE_COMMANDS = COMMAND_CHUNK | COMMAND_PLAN,
    PLACING_COMMANDS = FILE_COMMANDS | COMMAND_BENCH | COMMAND_GRAPH,
    DAEMON_COMMANDS = PLACING_COMMANDS | COMMAND_DEVICES | COMMAND_STATUS,
};

static const struct {
    const char *name, *value;
    unsigned commands;
    const char *help;
} common[OPTION_COUNT] = {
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

static const char *const format_names[] = {"table", "csv", "json", "npy", NULL};
static const char *const delimiter_names[] = {"comma", "semicolon", "tab", "bar", "space", NULL};
static const char *const decimal_names[] = {"point", "comma", NULL};
const char *const transport_names[] = {"inline", "stream", "shared", "file", NULL};

static bool parse_count(const char *text, uint64_t least, uint64_t most, uint64_t *count) {
    char *end;
    *count = strtoull(text, &end, 10);
    return isdigit((uint8_t)*text) && !*end && *count >= least && *count <= most;
}

static bool parse_share(const char *text, double *share) {
    char *end;
    *share = strtod(text, &end);
    return end != text && !*end && *share >= 0 && *share < 1;
}

static bool parse_timeout(const char *text, uint32_t *timeout_ms) {
    uint64_t duration = 0;
    bool is_valid = duration_parse(text, &duration) && duration > 0;
    *timeout_ms = (uint32_t)min_u64(duration, UINT32_MAX);
    return is_valid;
}

static bool parse_choice(const char *text, const char *const *names, unsigned *choice) {
    for (*choice = 0; names[*choice]; ++*choice)
        if (strcmp(names[*choice], text) == 0)
            return true;
    return false;
}

/* A character is given by its name, or as itself. */
static bool parse_character(const char *text, const char *const *names, const char *characters,
                            char *character) {
    unsigned choice;
    bool is_named = parse_choice(text, names, &choice);
    *character = *(is_named ? &characters[choice] : text);
    return is_named || (strlen(text) == 1 && strchr(characters, *text));
}

static bool parse_header(const char *text, struct reading *reading) {
    reading->knows_header = true;
    const char *dash = strchr(text, '-');
    if (!dash)
        return parse_count(text, 0, LENGTH_LIMIT, &reading->header_line);
    int64_t first;
    if (!read_plain_integer(text, (size_t)(dash - text), &first) || first < 1)
        return false;
    reading->header_line = (uint64_t)first;
    return parse_count(dash + 1, reading->header_line, LENGTH_LIMIT, &reading->header_end);
}

static bool set_common(struct arguments *arguments, enum option_id id, const char *text) {
    uint64_t deadline_ms;
    struct reading *reading = &arguments->reading;
    switch (id) {
    case OPTION_COLUMN:
        reading->columns = text;
        return *text;
    case OPTION_TIME:
        reading->time = text;
        return *text;
    case OPTION_HEADER:
        return parse_header(text, reading);
    case OPTION_DELIMITER:
        return parse_character(text, delimiter_names, ",;\t| ", &reading->delimiter);
    case OPTION_DECIMAL:
        return parse_character(text, decimal_names, ".,", &reading->decimal_mark);
    case OPTION_EDGES:
        reading->is_edges = true;
        return true;
    case OPTION_UNDIRECTED:
        reading->is_undirected = true;
        return true;
    case OPTION_DTYPE:
        reading->dtype = text;
        return dtype_parse(text, &arguments->recipe.dtype, &(struct error){0});
    case OPTION_SUMMARY:
        arguments->summary = true;
        return true;
    case OPTION_DEDUP:
        arguments->dedup = true;
        return true;
    case OPTION_SIZE:
        arguments->has_size = true;
        return size_parse(text, &arguments->size);
    case OPTION_TRANSPORT:
        return parse_choice(text, transport_names, &arguments->transport);
    case OPTION_CONCURRENCY:
        return parse_count(text, 1, CONCURRENCY_LIMIT, &arguments->concurrency);
    case OPTION_DURATION:
        return duration_parse(text, &arguments->duration_ms);
    case OPTION_VERTICES:
        return parse_count(text, 1, LENGTH_LIMIT, &arguments->graph.vertices);
    case OPTION_EDGE_COUNT:
        return parse_count(text, 1, LENGTH_LIMIT, &arguments->graph.edges);
    case OPTION_VERTEX_BYTES:
        return parse_count(text, 0, LENGTH_LIMIT, &arguments->graph.vertex_bytes);
    case OPTION_EDGE_BYTES:
        return parse_count(text, 1, LENGTH_LIMIT, &arguments->graph.edge_bytes);
    case OPTION_FREE:
        return size_parse(text, &arguments->graph.free) && arguments->graph.free > 0;
    case OPTION_SHARE:
        return parse_share(text, &arguments->graph.share);
    case OPTION_DEVICE:
        if (arguments->command == COMMAND_GRAPH)
            return placement_parse(text, &arguments->graph.device, &(struct error){0});
        return gpuchunk_options_set_device(arguments->options, text) == 0;
    case OPTION_DEADLINE:
        return duration_parse(text, &deadline_ms) && deadline_ms > 0 &&
               gpuchunk_options_set_deadline(arguments->options, deadline_ms) == 0;
    case OPTION_FORMAT:
    case OPTION_CHUNK_FORMAT:
        arguments->has_format = true;
        return parse_choice(text, format_names, &arguments->format) &&
               (arguments->format != FORMAT_NPY || id == OPTION_CHUNK_FORMAT);
    case OPTION_OUTPUT:
        arguments->output = text;
        return *text;
    case OPTION_PLOT:
        arguments->plot = text;
        reading->is_plotted = true;
        return *text;
    case OPTION_CONNECT:
        arguments->connection.address = text;
        return true;
    case OPTION_KEY_FILE:
        arguments->connection.key_file = text;
        return true;
    case OPTION_TIMEOUT:
        return parse_timeout(text, &arguments->connection.timeout_ms);
    default:
        arguments->help = true;
        return true;
    }
}

static bool names_a_file(const struct param *param) {
    return strcmp(param->name, ACTIVE_PARAM) == 0;
}

static bool takes_a_value(const struct param *param) {
    return param->kind != PARAM_FLAG || names_a_file(param);
}

static int set_param(struct arguments *arguments, const struct param *param, const char *text) {
    char spelled[sizeof "18446744073709551615"];
    uint64_t size;
    if (names_a_file(param))
        arguments->active = text;
    if (param->kind == PARAM_FLAG) {
        text = "true";
    } else if (param->kind == PARAM_INTEGER && size_parse(text, &size) &&
               isalpha((uint8_t)text[strlen(text) - 1])) {
        (void)snprintf(spelled, sizeof spelled, "%" PRIu64, size);
        text = spelled;
    }
    if (gpuchunk_options_set_text(arguments->options, param->name, text) < 0)
        return complain_of_library();
    (void)recipe_set_text(&arguments->recipe, param->name, text, &(struct error){0});
    return 0;
}

static int set_option(struct arguments *arguments, int id, const char *name, const char *text) {
    if (id >= OPTION_COUNT && arguments->method)
        return set_param(arguments, &arguments->method->params[id - OPTION_COUNT], text);
    if (set_common(arguments, (enum option_id)id, text))
        return 0;
    return complain(EXIT_USAGE, "--%s cannot be '%s'\n  --%s %s  %s", name, text, name,
                    common[id].value, common[id].help);
}

static bool takes_bytes(const struct arguments *arguments) {
    return arguments->method && arguments->method->input == INPUT_BYTES;
}

static bool takes(const struct arguments *arguments, int id) {
    if (!(common[id].commands & arguments->command))
        return false;
    if (id == OPTION_EDGES || id == OPTION_UNDIRECTED)
        return !arguments->method || arguments->method->input == INPUT_INTEGERS;
    if (id == OPTION_DEDUP)
        return takes_bytes(arguments);
    return id > OPTION_DTYPE || !takes_bytes(arguments);
}

static void list_options(const struct arguments *arguments, struct option *list) {
    for (int id = 0; id < OPTION_COUNT; id++)
        if (takes(arguments, id))
            *list++ = (struct option){common[id].name, common[id].value != NULL, NULL,
                                      FIRST_OPTION_VALUE + id};
    for (size_t i = 0; arguments->method && i < arguments->method->param_count; i++)
        *list++ = (struct option){arguments->method->params[i].name,
                                  takes_a_value(&arguments->method->params[i]), NULL,
                                  FIRST_OPTION_VALUE + OPTION_COUNT + (int)i};
}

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

    struct option list[OPTION_COUNT + PARAM_LIMIT + 1] = {0};
    list_options(arguments, list);
    for (int found, at = 0; (found = getopt_long(argc, argv, ":h", list, &at)) != -1;) {
        if (found == ':')
            return complain(EXIT_USAGE, "%s needs a value", argv[optind - 1]);
        if (found == '?')
            return refuse_option(argv[optind - 1]);
        int id = found == 'h' ? OPTION_HELP : found - FIRST_OPTION_VALUE;
        int status = set_option(arguments, id, list[at].name, optarg);
        if (status != 0)
            return status;
    }
    arguments->files = argv + optind;
    int file_limit =
        arguments->command == COMMAND_CHUNK && takes_bytes(arguments)
            ? argc
            : arguments->command & (FILE_COMMANDS | COMMAND_KEYGEN) || arguments->reading.is_edges;
    if (argc - optind > file_limit)
        return complain(EXIT_USAGE, "unexpected argument '%s'", arguments->files[file_limit]);
    int status = arguments->help ? 0 : check_reading(arguments);
    return status == 0 && arguments->method && !arguments->help ? end_options(arguments) : status;
}

static void print_option(const char *name, const char *value, const char *help) {
    printf("  --%s %-*s  %s", name, 17 - (int)strlen(name), value ? value : "", help);
}

static void print_param(const struct param *param) {
    static const char *const values[] = {
        [PARAM_INTEGER] = "N", [PARAM_REAL] = "X", [PARAM_FLAG] = NULL, [PARAM_CHOICE] = "WORD"};
    print_option(param->name, names_a_file(param) ? "FILE" : values[param->kind], param->help);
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

void arguments_print_help(const struct arguments *arguments) {
    for (size_t i = 0; arguments->method && i < arguments->method->param_count; i++)
        print_param(&arguments->method->params[i]);
    for (int id = 0; id < OPTION_COUNT; id++) {
        if (takes(arguments, id)) {
            print_option(common[id].name, common[id].value, common[id].help);
            putchar('\n');
        }
    }
}
