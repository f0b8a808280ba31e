/* What a command line says, once its options have been checked against each other. */
#pragma once

#include <gpuchunk.h>

#include "client/cli/format.h"
#include "client/cli/input/reading.h"
#include "protocol/method.h"

/* Bits, so that an option can name the commands that take it. */
enum command {
    COMMAND_CHUNK = 1,
    COMMAND_DEVICES = 2,
    COMMAND_PLAN = 4,
    COMMAND_BENCH = 8,
    COMMAND_GRAPH = 16,
    COMMAND_STATUS = 32,
    COMMAND_KEYGEN = 64,
};

enum transport {
    TRANSPORT_INLINE,
    TRANSPORT_STREAM,
    TRANSPORT_SHARED,
    TRANSPORT_FILE,
    TRANSPORT_BEST,
};

extern const char *const transport_names[];

/* What `plan graph` is told. A number that is not given is 0, and the share then negative. */
struct graph {
    uint64_t vertices, edges, vertex_bytes, edge_bytes, free;
    double share;
    int device; /* a placement */
};

struct arguments {
    enum command command;
    const struct method *method; /* NULL if the command has none */
    gpuchunk_options *options;   /* the method's; the caller frees them */
    struct recipe recipe;        /* the same, with the dtype of input that no file holds */
    char *const *files;          /* ends with NULL */
    gpuchunk_client_settings connection;
    const char *active, *output, *plot;
    struct reading reading;
    enum format format;
    bool has_format, summary, dedup, help;

    bool has_size;
    uint64_t size, concurrency, duration_ms;
    enum transport transport;
    struct graph graph;
};

/* Needs `command` and `method` set. argv[0] is the command's last word. Returns an exit status. */
int arguments_parse(struct arguments *arguments, int argc, char **argv);

static inline bool arguments_take_bytes(const struct arguments *arguments) {
    return arguments->method && arguments->method->input == INPUT_BYTES;
}
