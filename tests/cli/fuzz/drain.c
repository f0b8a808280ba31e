#include "tests/cli/fuzz/drain.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "client/cli/input/series.h"
#include "protocol/util.h"

#define CHECKED_VERTICES (64 * KIB)

enum {
    CHUNK_LENGTH = 3
};

void require(bool condition) {
    if (!condition)
        abort();
}

/* Cuts what has been read into short chunks, which must follow one another in the file. */
static void check_places(struct series *series, uint64_t count, uint64_t *cut, struct place *last) {
    while (*cut < count) {
        uint64_t end = min_u64(*cut + CHUNK_LENGTH, count);
        const struct place *place = places_find(series, *cut, end);
        require(place->start == last->end && place->end - place->start >= end - *cut);
        require(place->edge_start == last->edge_end);
        *last = *place;
        *cut = end;
    }
}

static bool drain_channel(struct series *series, struct error *error) {
    size_t width = dtype_size(series->dtype);
    bool has_places = series->table || series->reading.is_edges;
    uint64_t size = 0;
    uint64_t cut = 0;
    struct place last = {0};
    while (!series->at_end) {
        struct block block;
        if (!series_read(series, &block, error))
            return false;
        require(block.size % width == 0);
        size += block.size;
        if (has_places)
            check_places(series, size / width, &cut, &last);
    }
    require(!series->has_size || size == series->size);
    require(!has_places || size == 0 || last.end == size / width + places_skipped(series));
    require(last.edge_end == series->graph.edges);
    return true;
}

void drain(const uint8_t *data, size_t size, const struct reading *reading, bool is_piped) {
    int ends[2] = {0};
    if (is_piped)
        require(pipe(ends) == 0);
    else
        ends[0] = dup(ends[1] = memfd_create("input", 0));
    require(write(ends[1], data, size) == (ssize_t)size);
    close(ends[1]);
    if (!is_piped)
        lseek(ends[0], 0, SEEK_SET);
    require(dup2(ends[0], STDIN_FILENO) == STDIN_FILENO);
    close(ends[0]);

    struct error error = {0};
    struct series *series = series_open("-", reading, &error);
    bool ok =
        series && (series->graph.vertices > CHECKED_VERTICES || drain_channel(series, &error));
    while (ok && series_has_next_channel(series))
        ok = series_next_channel(series, &error) && drain_channel(series, &error);
    require(ok || (error.code == ERROR_BAD_INPUT && error.message[0]));
    series_close(series);
}
