#include "client/cli/option_value.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "client/cli/complain.h"
#include "client/cli/decimal.h"
#include "client/cli/option_table.h"
#include "protocol/amount.h"
#include "protocol/placement.h"
#include "protocol/util.h"

enum {
    CONCURRENCY_LIMIT = 65536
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

static int set_param(struct arguments *arguments, const struct param *param, const char *text) {
    char spelled[sizeof "18446744073709551615"];
    uint64_t size;
    if (param_names_a_file(param))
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

int option_set(struct arguments *arguments, int id, const char *text) {
    if (id >= OPTION_COUNT && arguments->method)
        return set_param(arguments, &arguments->method->params[id - OPTION_COUNT], text);
    if (set_common(arguments, (enum option_id)id, text))
        return 0;
    const struct option_entry *entry = &option_table[id];
    return complain(EXIT_USAGE, "--%s cannot be '%s'\n  --%s %s  %s", entry->name, text,
                    entry->name, entry->value, entry->help);
}
