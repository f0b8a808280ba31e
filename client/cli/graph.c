/* gpuchunk plan graph. The resident share is the formula of the Ascetic graph engine. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "client/cli/commands.h"
#include "client/cli/complain.h"
#include "client/cli/connect.h"
#include "client/cli/input/series.h"
#include "client/cli/progress.h"
#include "client/cli/record.h"
#include "protocol/placement.h"
#include "protocol/util.h"

enum {
    RESIDENT_UNIT = 4096,
    /* The formula ends where the edges are this many times the capacity. */
    RATIO_LIMIT = 10,
};

/* Whole numbers, so that no rounding moves the result across a multiple of the unit. */
__extension__ typedef unsigned __int128 wide;

struct share {
    wide part, whole;
};

static struct share resident_share(const struct graph *graph, uint64_t capacity) {
    if (graph->edges <= capacity)
        return (struct share){1, 1};
    if (graph->share >= 0)
        return (struct share){(wide)(graph->share * 1e12 + 0.25), 1000000000000};
    wide most_edges = (wide)RATIO_LIMIT * capacity;
    if (graph->edges > most_edges)
        return (struct share){1, 2};
    struct share share = {most_edges - graph->edges, most_edges - capacity};
    return 20 * share.part > 19 * share.whole ? (struct share){19, 20} : share;
}

static int print_plan(const struct arguments *arguments, const struct graph *graph,
                      const char *device, uint64_t free_bytes) {
    wide state = (wide)graph->vertices * graph->vertex_bytes;
    if (state + graph->edge_bytes > free_bytes)
        return complain(EXIT_FAILURE,
                        "the state of %" PRIu64 " vertices of %" PRIu64
                        " bytes, and an edge, do not fit in %" PRIu64 " bytes",
                        graph->vertices, graph->vertex_bytes, free_bytes);
    uint64_t capacity = (free_bytes - (uint64_t)state) / graph->edge_bytes;
    bool fits = graph->edges <= capacity;
    struct share share = resident_share(graph, capacity);
    uint64_t kept = (uint64_t)(capacity * share.part / share.whole);
    uint64_t resident = fits ? graph->edges : kept - kept % RESIDENT_UNIT;
    const struct cell cells[] = {
        {"vertices", CELL_COUNT, .count = graph->vertices},
        {"edges", CELL_COUNT, .count = graph->edges},
        {"device", CELL_TEXT, .text = device},
        {"free", CELL_BYTES, .count = free_bytes},
        {"state", CELL_BYTES, .count = (uint64_t)state},
        {"capacity", CELL_COUNT, .count = capacity},
        {"fits", CELL_FLAG, .count = fits},
        {"share", CELL_REAL, .real = (double)share.part / (double)share.whole},
        {"resident", CELL_COUNT, .count = resident},
        {"budget", CELL_COUNT, .count = fits ? 0 : capacity - resident},
    };
    record_print(arguments->format, cells, COUNT_OF(cells), true);
    return 0;
}

/* The valid GPU that was named, or else the one with the most free memory. */
static const gpuchunk_device *choose_gpu(const gpuchunk_device *device, int placement) {
    char name[PLACEMENT_NAME_SIZE];
    placement_name(placement, name);
    const gpuchunk_device *best = NULL;
    for (; device; device = device->next) {
        bool is_allowed =
            placement < 0 ? placement != PLACE_CPU : strcmp(device->device, name) == 0;
        if (is_allowed && device->valid && strcmp(device->device, "cpu") != 0 &&
            (!best || device->free_memory > best->free_memory))
            best = device;
    }
    return best;
}

static int measure_graph(const struct arguments *arguments, struct graph *graph) {
    struct error error;
    struct series *series = series_open(arguments->files[0], &arguments->reading, &error);
    progress_erase();
    if (!series)
        return complain_of_file(arguments->files[0], error.message);
    graph->vertices = series->graph.vertices;
    graph->edges = series->graph.edges;
    series_close(series);
    return 0;
}

int command_graph(const struct arguments *arguments) {
    struct graph graph = arguments->graph;
    bool is_listed = arguments->reading.is_edges;
    if (is_listed ? graph.vertices || graph.edges || !arguments->files[0]
                  : !graph.vertices || !graph.edges)
        return complain(EXIT_USAGE,
                        "plan graph needs either --edges FILE, or --vertices and --edge-count");
    if (is_listed && measure_graph(arguments, &graph) != 0)
        return EXIT_FAILURE;
    if (graph.free)
        return print_plan(arguments, &graph, "", graph.free);
    gpuchunk_client *client = NULL;
    gpuchunk_device *devices = NULL;
    int status = connect_to_daemon(arguments, &client);
    if (status == 0 && gpuchunk_devices_get(client, &devices) < 0) {
        status = complain_of_library();
    } else if (status == 0) {
        const gpuchunk_device *gpu = choose_gpu(devices, arguments->graph.device);
        status = gpu ? print_plan(arguments, &graph, gpu->device, gpu->free_memory)
                     : complain(EXIT_FAILURE, "there is no such valid GPU ('gpuchunk devices' says "
                                              "why): state the memory with --free");
    }
    gpuchunk_devices_free(devices);
    gpuchunk_client_close(client);
    return status;
}
