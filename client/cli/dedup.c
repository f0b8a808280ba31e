#include "client/cli/dedup.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "client/cli/quote.h"
#include "client/cli/record.h"
#include "protocol/util.h"

enum {
    FIRST_CAPACITY = 1024
};

/* Among 2^32 digests, the odds that two begin with the same 96 bits are 1 in 2^33. */
struct seen {
    uint64_t head;
    uint32_t tail;
    uint32_t file; /* the first to hold it, from 1; 0 in a free place */
};

static struct seen *find(const struct dedup *dedup, struct seen key) {
    for (uint64_t at = key.head;; at++) {
        struct seen *place = &dedup->table[at & (dedup->capacity - 1)];
        if (!place->file || (place->head == key.head && place->tail == key.tail))
            return place;
    }
}

static bool grow(struct dedup *dedup) {
    struct dedup grown = {.capacity = max_u64(2 * dedup->capacity, FIRST_CAPACITY)};
    grown.table = calloc(grown.capacity, sizeof *grown.table);
    if (!grown.table)
        return false;
    for (uint64_t i = 0; i < dedup->capacity; i++)
        if (dedup->table[i].file)
            *find(&grown, dedup->table[i]) = dedup->table[i];
    free(dedup->table);
    dedup->table = grown.table;
    dedup->capacity = grown.capacity;
    return true;
}

bool dedup_add(struct dedup *dedup, const void *digest, uint64_t length) {
    if (dedup->total.unique_chunks + dedup->file.unique_chunks >= dedup->capacity / 4 * 3 &&
        !grow(dedup))
        return false;
    struct seen key;
    memcpy(&key, digest, sizeof key);
    key.file = dedup->files + 1;
    struct seen *place = find(dedup, key);
    if (!place->file) {
        *place = key;
        dedup->file.unique_bytes += length;
        dedup->file.unique_chunks++;
    }
    dedup->file.length += length;
    dedup->file.count++;
    return true;
}

/* Each entry is placed again, so that none lies past a gap. Starting at a free place, every run of
 * entries is met from its beginning. */
void dedup_abort_file(struct dedup *dedup) {
    if (dedup->file.unique_chunks > 0) {
        uint64_t start = 0;
        while (dedup->table[start].file)
            start++;
        for (uint64_t at = start; at < start + dedup->capacity; at++) {
            struct seen *place = &dedup->table[at & (dedup->capacity - 1)];
            struct seen entry = *place;
            place->file = 0;
            if (entry.file && entry.file <= dedup->files)
                *find(dedup, entry) = entry;
        }
    }
    dedup->file = (struct sharing){0};
}

static void print_sharing(const struct dedup *dedup, struct cell label,
                          const struct sharing *sharing) {
    bool is_first = dedup->summary || dedup->files == 0;
    if (dedup->format != FORMAT_TABLE) {
        const struct cell cells[] = {
            label,
            {"length", CELL_COUNT, .count = sharing->length},
            {"chunk_count", CELL_COUNT, .count = sharing->count},
            {"unique_bytes", CELL_COUNT, .count = sharing->unique_bytes},
            {"unique_chunks", CELL_COUNT, .count = sharing->unique_chunks},
        };
        record_print(dedup->format, cells, COUNT_OF(cells), is_first);
        return;
    }
    if (is_first)
        printf("%15s %12s %15s %13s %7s  file\n", "bytes", "chunks", "unique bytes",
               "unique chunks", "shared");
    uint64_t shared = sharing->length - sharing->unique_bytes;
    char quoted[QUOTED_ROOM];
    printf("%15" PRIu64 " %12" PRIu64 " %15" PRIu64 " %13" PRIu64 " %6.1f%%  %s\n", sharing->length,
           sharing->count, sharing->unique_bytes, sharing->unique_chunks,
           100 * (double)shared / (double)max_u64(sharing->length, 1),
           quote(quoted, FORMAT_TABLE, label.text));
}

void dedup_end_file(struct dedup *dedup, const char *path) {
    if (!dedup->summary)
        print_sharing(dedup, (struct cell){"file", CELL_TEXT, .text = path}, &dedup->file);
    dedup->files++;
    dedup->total.length += dedup->file.length;
    dedup->total.count += dedup->file.count;
    dedup->total.unique_bytes += dedup->file.unique_bytes;
    dedup->total.unique_chunks += dedup->file.unique_chunks;
    dedup->file = (struct sharing){0};
}

void dedup_print_total(const struct dedup *dedup) {
    char words[sizeof "total of 4294967295 files"];
    (void)snprintf(words, sizeof words, "total of %" PRIu32 " file%s", dedup->files,
                   dedup->files == 1 ? "" : "s");
    const struct cell labels[] = {
        [FORMAT_TABLE] = {"file", CELL_TEXT, .text = words},
        [FORMAT_CSV] = {"file", CELL_TEXT, .text = ""},
        [FORMAT_JSON] = {"files", CELL_COUNT, .count = dedup->files},
    };
    print_sharing(dedup, labels[dedup->format], &dedup->total);
}

void dedup_done(struct dedup *dedup) {
    free(dedup->table);
}
