/* A graph's edge list: a line for each edge, in any order, that begins with the ids of its ends. */
#include <ctype.h>
#include <inttypes.h>
#include <sys/mman.h>

#include "client/cli/input/formats.h"
#include "client/cli/input/header.h"
#include "client/cli/input/number.h"
#include "protocol/util.h"

#define VERTEX_LIMIT ((int64_t)1 << 31)

struct list {
    struct splitter *splitter;
    size_t width; /* 0 before the first edge */
    bool has_header;
    size_t columns[2]; /* of the source and the target */
};

/* A mapping costs memory only where vertices have edges. */
static bool reach_vertex(struct series *series, uint64_t vertex, struct error *error) {
    series->graph.vertices = max_u64(series->graph.vertices, vertex + 1);
    if (vertex < series->graph.capacity)
        return true;
    uint64_t capacity = round_up(vertex + vertex / 2 + 1, MIB);
    size_t size = capacity * sizeof(uint32_t);
    void *degrees = series->graph.degrees
                        ? mremap(series->graph.degrees, series->graph.capacity * sizeof(uint32_t),
                                 size, MREMAP_MAYMOVE)
                        : mmap(NULL, size, PROT_READ | PROT_WRITE,
                               MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (degrees == MAP_FAILED)
        return FAIL_NO_MEMORY(error);
    series->graph.degrees = degrees;
    series->graph.capacity = capacity;
    return true;
}

void edges_done(struct series *series) {
    if (series->graph.degrees)
        munmap(series->graph.degrees, series->graph.capacity * sizeof(uint32_t));
}

static bool count_edge(struct series *series, int64_t vertex, struct error *error) {
    series->graph.edges++;
    return ++series->graph.degrees[vertex] != 0 ||
           FAIL(error, ERROR_BAD_INPUT, "vertex %" PRId64 " has 2^32 edges, which is too many",
                vertex);
}

static bool refuse_line(const struct splitter *splitter, const char *problem, struct error *error) {
    return FAIL(error, ERROR_BAD_INPUT, "line %" PRIu64 " %s: '%s'", splitter->line, problem,
                excerpt_of(splitter->text).text);
}

static bool read_edge(struct series *series, struct list *list, struct error *error) {
    const struct splitter *splitter = list->splitter;
    int64_t ends[2];
    for (size_t i = 0; i < COUNT_OF(ends); i++) {
        size_t column = list->columns[i];
        enum verdict verdict = column < splitter->count
                                   ? number_read_integer(splitter->fields[column],
                                                         (struct notation){'.', false}, &ends[i])
                                   : NUMBER_BAD;
        if (verdict == NUMBER_BAD || ends[i] < 0)
            return refuse_line(splitter, "does not begin with the ids of two vertices", error);
        if (verdict == NUMBER_TOO_LARGE || ends[i] >= VERTEX_LIMIT)
            return refuse_line(splitter, "has an id of 2^31 or more, so renumber the vertices",
                               error);
    }
    /* More numbers may be an adjacency list, but words are a label or NetworkX's attributes. */
    if (list->width > 0 && splitter->count != list->width &&
        (splitter->count <= COUNT_OF(ends) ||
         number_is_possible(splitter->fields[splitter->count - 1])))
        return refuse_line(splitter, "has more or fewer fields than the first edge", error);
    list->width = splitter->count;
    bool goes_back = series->reading.is_undirected && ends[0] != ends[1];
    return reach_vertex(series, max_u64((uint64_t)ends[0], (uint64_t)ends[1]), error) &&
           count_edge(series, ends[0], error) && (!goes_back || count_edge(series, ends[1], error));
}

/* pandas and R begin with an index that has no name. Without one, 0,1 is an edge. */
static bool is_header(const struct splitter *splitter) {
    if (splitter->fields[0].size == 0 && header_could_be_numbered(splitter))
        return true;
    for (size_t i = splitter->fields[0].size == 0; i < splitter->count; i++)
        if (splitter->fields[i].size == 0 || !isalpha((uint8_t)splitter->fields[i].text[0]))
            return false;
    return true;
}

static size_t find_named(const struct splitter *splitter, const char *name) {
    size_t i = 0;
    while (i < splitter->count && !field_is(splitter->fields[i], name))
        i++;
    return i;
}

static void take_header(struct list *list) {
    static const char *const names[][2] = {{"source", "target"}, {"from", "to"}, {"src", "dst"}};
    const struct splitter *splitter = list->splitter;
    list->has_header = true;
    list->columns[0] = splitter->fields[0].size == 0;
    list->columns[1] = list->columns[0] + 1;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        size_t columns[] = {find_named(splitter, names[i][0]), find_named(splitter, names[i][1])};
        if (max_u64(columns[0], columns[1]) < splitter->count) {
            memcpy(list->columns, columns, sizeof columns);
            return;
        }
    }
}

/* Lines are split by what follows the first edge's first id. A header's names may hold blanks. */
static void choose_delimiter(struct splitter *splitter, const char *line) {
    line += strspn(line, " \t");
    line += strcspn(line, isdigit((uint8_t)*line) ? " \t,;\r\n" : ",;\r\n");
    line += strspn(line, " \t");
    splitter_set_delimiter(splitter, (char)(*line == ',' || *line == ';' ? *line : BLANKS));
}

static bool read_lines(struct series *series, struct list *list, struct scan *scan,
                       struct error *error) {
    struct splitter *splitter = list->splitter;
    enum split split = SPLIT_DONE;
    while (split == SPLIT_DONE) {
        if (*scan->at == '#' || *scan->at == '%') {
            split = scan_line(scan, &splitter->text);
            continue;
        }
        if (list->width == 0)
            choose_delimiter(splitter, scan->at);
        if ((split = splitter_next(splitter, scan)) != SPLIT_DONE || splitter_filled(splitter) == 0)
            continue;
        if (list->width == 0 && !list->has_header && is_header(splitter))
            take_header(list);
        else if (!read_edge(series, list, error))
            return false;
    }
    return scan_finish(scan, split, &series->source, error);
}

static bool decode(struct series *series, struct block *block, struct error *error) {
    (void)error;
    uint64_t count = min_u64(series->graph.vertices - series->graph.decoded, SOURCE_CAPACITY);
    *block =
        (struct block){series->graph.degrees + series->graph.decoded, count * sizeof(uint32_t)};
    series->graph.decoded += count;
    series->at_end = series->graph.decoded == series->graph.vertices;
    return true;
}

bool edges_begin(struct series *series, struct error *error) {
    struct source *source = &series->source;
    struct list list = {.splitter = splitter_new(), .columns = {0, 1}};
    bool ok = list.splitter || FAIL_NO_MEMORY(error);
    struct scan scan = scan_of(source, 1);
    while (ok && (ok = read_lines(series, &list, &scan, error)) && !source->at_end) {
        if (series->reading.on_read)
            series->reading.on_read(source);
        ok = source_fill(source, error);
        scan = scan_of(source, scan.line);
    }
    splitter_free(list.splitter);
    series->dtype = DTYPE_U32;
    series->decode = decode;
    series->has_size = true;
    series->size = series->graph.vertices * sizeof(uint32_t);
    return ok && (series->graph.edges > 0 || FAIL(error, ERROR_BAD_INPUT, "there are no edges"));
}
