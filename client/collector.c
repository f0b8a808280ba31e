#include "client/collector.h"

#include <string.h>

#include "client/report.h"
#include "protocol/bitmap.h"
#include "protocol/util.h"

#define WORD sizeof(uint64_t)

static bool bad_piece(const char *problem, struct error *error) {
    return FAIL(error, ERROR_MALFORMED, "the daemon sent a piece that %s", problem);
}

static bool carries_cuts(const struct collector *collector) {
    return collector->form != CUTS_COUNT && !collector->output;
}

static bool needs_expanding(const struct collector *collector, const struct message *piece) {
    return carries_cuts(collector) && collector->form == CUTS_ENDS && piece->bitmap;
}

/* In bytes. A count that is too large for any payload gives a size that is too. */
static uint64_t column_size(const struct collector *collector, const struct column *column,
                            const struct message *piece) {
    if (collector->output && column_is_output(column, collector->form))
        return 0;
    return column_bytes(column, collector->form, min_u64(piece->count, UINT32_MAX), piece->items);
}

/* The payload before the cuts. */
static uint64_t tables_size_of(const struct collector *collector, const struct message *piece) {
    uint64_t size = 2 * WORD * piece->items;
    for (size_t i = 0; i < collector->columns.count; i++)
        size += column_size(collector, &collector->columns.each[i], piece);
    return size;
}

bool collector_begin_piece(struct collector *collector, const struct message *piece,
                           uint64_t payload_size, struct error *error) {
    if (piece->item != collector->next_item || piece->start != collector->next_start ||
        piece->items == 0 || piece->items > collector->items - piece->item)
        return bad_piece("is out of order", error);
    if (carries_cuts(collector) && collector->form == CUTS_BITMAP &&
        (!piece->bitmap || piece->start % WORD_BITS != 0))
        return bad_piece("does not continue the bitmap", error);
    uint64_t tables_size = tables_size_of(collector, piece);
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
    if (goes_on) {
        ((uint64_t *)column->data)[column->size / WORD - 1] += *rows++;
        count--;
    }
    return array_reserve_recycled(column, count * WORD, spare) &&
           array_append(column, rows, count * WORD);
}

/* If the last row's item goes on, its new entries replace the void ones. */
static bool append_columns(struct collector *collector, const struct message *piece,
                           const uint8_t *entries) {
    for (unsigned i = 0; i < collector->columns.count; i++) {
        const struct column *column = &collector->columns.each[i];
        struct array *array = &collector->stretch.columns[i];
        uint64_t size = column_size(collector, column, piece);
        if (column->is_per_item && collector->stretch.more)
            array->size -= column->size;
        if (!array_reserve_recycled(array, size, SPARE_COLUMNS + i) ||
            !array_append(array, entries, size))
            return false;
        entries += size;
    }
    return true;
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
    uint64_t tables_size = tables_size_of(collector, piece);
    if (head->size + collector->arriving !=
        tables_size + (carries_cuts(collector) ? WORD * words_sent : 0))
        return bad_piece("does not match its payload", error);
    if (needs_expanding(collector, piece) &&
        !expand(&stretch->cuts, piece, counts, lengths, counts + tables_size / WORD, error))
        return false;
    if (collector->form != CUTS_COUNT)
        stretch->cuts_size +=
            WORD * (collector->form == CUTS_BITMAP ? totals.bitmap_words : totals.count);
    if (collector->output &&
        stretch->cuts_size > collector->layout.cuts_size - collector->output_taken)
        return bad_piece("overruns the output buffer", error);

    if (!append_rows(&stretch->counts, SPARE_COUNTS, counts, piece->items, stretch->more) ||
        !append_rows(&stretch->lengths, SPARE_LENGTHS, lengths, piece->items, stretch->more) ||
        !append_columns(collector, piece, (const uint8_t *)(lengths + piece->items)))
        return FAIL_NO_MEMORY(error);
    stretch->more = piece->more;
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

bool collector_take(struct collector *collector, struct stretch *taken) {
    struct stretch next = {.item = collector->next_item, .start = collector->next_start};
    *taken = collector->stretch;
    if (collector->arriving > 0) {
        if (!array_reserve_recycled(&next.cuts, collector->arriving, SPARE_CUTS))
            return false;
        next.cuts.size = taken->cuts.size - taken->cuts_size;
        memcpy(next.cuts.data, (char *)taken->cuts.data + taken->cuts_size, next.cuts.size);
        taken->cuts.size = taken->cuts_size;
    }
    collector->output_taken += taken->cuts_size;
    collector->stretch = next;
    return true;
}

void collector_restart(struct collector *collector) {
    stretch_done(&collector->stretch);
    collector->stretch = (struct stretch){0};
    collector->next_item = collector->next_start = collector->arriving = 0;
}

void stretch_done(struct stretch *stretch) {
    array_recycle(&stretch->counts, SPARE_COUNTS);
    array_recycle(&stretch->lengths, SPARE_LENGTHS);
    array_free(&stretch->failures);
    array_recycle(&stretch->cuts, SPARE_CUTS);
    for (unsigned i = 0; i < COLUMN_LIMIT; i++)
        array_recycle(&stretch->columns[i], SPARE_COLUMNS + i);
}
