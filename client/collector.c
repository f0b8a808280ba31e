#include "client/collector.h"

#include <stdlib.h>
#include <string.h>

#include "client/report.h"
#include "protocol/bitmap.h"
#include "protocol/placement.h"

#define WORD sizeof(uint64_t)

struct failure {
    uint64_t item;
    gpuchunk_error error;
};

struct result {
    gpuchunk_result view;
    struct stretch stretch;
    char device[PLACEMENT_NAME_SIZE];
};

static bool bad_piece(const char *problem, struct error *error) {
    return FAIL(error, ERROR_MALFORMED, "the daemon sent a piece that %s", problem);
}

static bool carries_cuts(const struct collector *collector) {
    return collector->form != CUTS_COUNT && !collector->output;
}

static bool needs_expanding(const struct collector *collector, const struct message *piece) {
    return carries_cuts(collector) && collector->form == CUTS_ENDS && piece->bitmap;
}

bool collector_begin_piece(struct collector *collector, const struct message *piece,
                           uint64_t payload_size, struct error *error) {
    if (piece->item != collector->next_item || piece->start != collector->next_start ||
        piece->items == 0 || piece->items > collector->items - piece->item)
        return bad_piece("is out of order", error);
    if (carries_cuts(collector) && collector->form == CUTS_BITMAP &&
        (!piece->bitmap || piece->start % WORD_BITS != 0))
        return bad_piece("does not continue the bitmap", error);
    uint64_t tables_size = 2 * WORD * piece->items;
    if (payload_size < tables_size || (payload_size > tables_size && !carries_cuts(collector)))
        return bad_piece("does not match its tables", error);
    collector->arriving = needs_expanding(collector, piece) ? 0 : payload_size - tables_size;
    return array_reserve_recycled(&collector->stretch.cuts, collector->arriving, SPARE_CUTS) ||
           FAIL_NO_MEMORY(error);
}

struct totals {
    uint64_t count, length, bitmap_words;
};

static bool add_up(const uint64_t *counts, const uint64_t *lengths, uint64_t items,
                   struct totals *totals) {
    struct totals sum = {0};
    for (uint64_t i = 0; i < items; i++) {
        if (counts[i] > LENGTH_LIMIT - sum.count || lengths[i] > LENGTH_LIMIT - sum.length)
            return false;
        sum.count += counts[i];
        sum.length += lengths[i];
        sum.bitmap_words += bitmap_words(lengths[i]);
    }
    *totals = sum;
    return sum.count < LENGTH_LIMIT / WORD;
}

static bool expand(struct array *ends, const struct message *piece, const uint64_t *counts,
                   const uint64_t *lengths, const uint64_t *words, struct error *error) {
    for (uint64_t i = 0; i < piece->items; i++) {
        uint64_t word_count = bitmap_words(lengths[i]);
        if (bitmap_count(words, word_count) != counts[i])
            return bad_piece("miscounts its bitmap", error);
        if (!array_reserve_recycled(ends, counts[i] * WORD, SPARE_CUTS))
            return FAIL_NO_MEMORY(error);
        ends->size +=
            WORD * bitmap_to_ends(words, word_count, i == 0 ? piece->start : 0, array_end(ends));
        words += word_count;
    }
    return true;
}

/* If the last row's item goes on, the first new row adds to it. */
static bool append_rows(struct array *column, enum spare spare, const uint64_t *rows,
                        uint64_t count, bool goes_on) {
    if (goes_on && column->size > 0) {
        ((uint64_t *)column->data)[column->size / WORD - 1] += *rows++;
        count--;
    }
    return array_reserve_recycled(column, count * WORD, spare) &&
           array_append(column, rows, count * WORD);
}

bool collector_end_piece(struct collector *collector, const struct message *piece,
                         const struct array *head, struct error *error) {
    struct stretch *stretch = &collector->stretch;
    const uint64_t *counts = head->data;
    const uint64_t *lengths = counts + piece->items;
    struct totals totals;
    if (!add_up(counts, lengths, piece->items, &totals) || totals.count != piece->count)
        return bad_piece("miscounts its chunks", error);

    uint64_t words_sent = piece->bitmap ? totals.bitmap_words : totals.count;
    if (head->size + collector->arriving !=
        WORD * (2 * piece->items + (carries_cuts(collector) ? words_sent : 0)))
        return bad_piece("does not match its payload", error);
    if (needs_expanding(collector, piece) &&
        !expand(&stretch->cuts, piece, counts, lengths, lengths + piece->items, error))
        return false;
    if (collector->form != CUTS_COUNT)
        stretch->cuts_size +=
            WORD * (collector->form == CUTS_BITMAP ? totals.bitmap_words : totals.count);
    if (collector->output && stretch->cuts_size > collector->output_size)
        return bad_piece("overruns the output buffer", error);

    bool goes_on = stretch->item + stretch->counts.size / WORD > piece->item;
    if (!append_rows(&stretch->counts, SPARE_COUNTS, counts, piece->items, goes_on) ||
        !append_rows(&stretch->lengths, SPARE_LENGTHS, lengths, piece->items, goes_on))
        return FAIL_NO_MEMORY(error);
    stretch->count += totals.count;
    stretch->length += totals.length;
    collector->arriving = 0;
    collector->next_item = piece->item + piece->items - piece->more;
    collector->next_start =
        piece->more ? (piece->items == 1 ? piece->start : 0) + lengths[piece->items - 1] : 0;
    return true;
}

bool collector_add_failure(struct collector *collector, const struct message *failure,
                           struct error *error) {
    if (failure->item >= collector->items)
        return FAIL(error, ERROR_MALFORMED, "the daemon failed an item that the job does not have");
    struct failure entry = {.item = failure->item};
    error_publish(&failure->error, &entry.error);
    return array_append(&collector->stretch.failures, &entry, sizeof entry) ||
           FAIL_NO_MEMORY(error);
}

bool collector_check_complete(const struct collector *collector, struct error *error) {
    return collector->next_item == collector->items ||
           FAIL(error, ERROR_MALFORMED, "the daemon ended a job before its last piece");
}

bool collector_has_news(const struct collector *collector) {
    return collector->stretch.counts.size > 0 || collector->stretch.failures.size > 0;
}

static int compare_failures(const void *a, const void *b) {
    uint64_t first = ((const struct failure *)a)->item;
    uint64_t second = ((const struct failure *)b)->item;
    return (first > second) - (first < second);
}

/* Moves the stretch out, and starts the next with whatever has arrived of the current piece. */
static bool split_stretch(struct collector *collector, struct stretch *taken) {
    struct stretch next = {.item = collector->next_item, .start = collector->next_start};
    *taken = collector->stretch;
    if (collector->arriving > 0) {
        if (!array_reserve_recycled(&next.cuts, collector->arriving, SPARE_CUTS))
            return false;
        next.cuts.size = taken->cuts.size - taken->cuts_size;
        memcpy(next.cuts.data, (char *)taken->cuts.data + taken->cuts_size, next.cuts.size);
        taken->cuts.size = taken->cuts_size;
    }
    collector->stretch = next;
    return true;
}

gpuchunk_result *collector_take(struct collector *collector, const char *device) {
    struct result *result = malloc(sizeof *result);
    if (!result || !split_stretch(collector, &result->stretch)) {
        free(result);
        return NULL;
    }
    struct stretch *stretch = &result->stretch;
    array_trim(&stretch->cuts);
    array_trim(&stretch->counts);
    array_trim(&stretch->lengths);
    const void *cuts = stretch->cuts.data;
    if (collector->output) {
        cuts = collector->output;
        collector->output += stretch->cuts_size;
        collector->output_size -= stretch->cuts_size;
    }
    *stpncpy(result->device, device ? device : "", sizeof result->device - 1) = '\0';
    result->view = (gpuchunk_result){
        .count = stretch->count,
        .length = stretch->length,
        .ends = collector->form == CUTS_ENDS ? cuts : NULL,
        .bitmap = collector->form == CUTS_BITMAP ? cuts : NULL,
        .items = stretch->counts.size / WORD,
        .counts = stretch->counts.data,
        .lengths = stretch->lengths.data,
        .item = stretch->item,
        .start = stretch->start,
        .failed = stretch->failures.size / sizeof(struct failure),
        .last = device != NULL,
        .device = result->device,
    };
    if (result->view.failed > 1)
        qsort(stretch->failures.data, result->view.failed, sizeof(struct failure),
              compare_failures);
    return &result->view;
}

static void stretch_done(struct stretch *stretch) {
    array_recycle(&stretch->counts, SPARE_COUNTS);
    array_recycle(&stretch->lengths, SPARE_LENGTHS);
    array_free(&stretch->failures);
    array_recycle(&stretch->cuts, SPARE_CUTS);
}

void collector_done(struct collector *collector) {
    stretch_done(&collector->stretch);
}

const gpuchunk_error *gpuchunk_result_item_error(const gpuchunk_result *result, uint64_t item) {
    if (!result || result->failed == 0)
        return NULL;
    const struct failure *found = bsearch(&(struct failure){.item = item},
                                          ((const struct result *)result)->stretch.failures.data,
                                          result->failed, sizeof *found, compare_failures);
    return found ? &found->error : NULL;
}

void gpuchunk_result_free(gpuchunk_result *result) {
    if (!result)
        return;
    stretch_done(&((struct result *)result)->stretch);
    free(result);
}
