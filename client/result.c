#include "client/result.h"

#include <stdlib.h>
#include <string.h>

#include "client/report.h"
#include "protocol/placement.h"

struct result {
    gpuchunk_result view;
    gpuchunk_column columns[COLUMN_LIMIT];
    struct stretch stretch;
    char device[PLACEMENT_NAME_SIZE];
};

static int compare_failures(const void *a, const void *b) {
    uint64_t first = ((const struct failure *)a)->item;
    uint64_t second = ((const struct failure *)b)->item;
    return (first > second) - (first < second);
}

static const gpuchunk_column *view_columns(struct result *result, const struct collector *collector,
                                           uint64_t earlier_chunks) {
    static const gpuchunk_column_type types[] = {
        [COLUMN_COUNT] = GPUCHUNK_COLUMN_U64,
        [COLUMN_REAL] = GPUCHUNK_COLUMN_F64,
        [COLUMN_DIGEST] = GPUCHUNK_COLUMN_DIGEST,
        [COLUMN_XET_HASH] = GPUCHUNK_COLUMN_XET_HASH,
    };
    struct columns columns = collector->columns;
    const gpuchunk_column *first = NULL;
    for (size_t i = columns.count; i-- > 0;) {
        const struct column *column = &columns.each[i];
        struct array *entries = &result->stretch.columns[i];
        array_trim(entries);
        result->columns[i] = (gpuchunk_column){
            .next = first,
            .name = column->name,
            .type = types[column->kind],
            .per_item = column->is_per_item,
            .entries = entries->size / column->size,
            .entry_size = column->size,
            .data = entries->data,
        };
        if (collector->output && column_is_output(column, collector->form)) {
            result->columns[i].entries = result->stretch.count;
            result->columns[i].data =
                collector->output + collector->layout.offsets[i] + earlier_chunks * column->size;
        }
        first = &result->columns[i];
    }
    return first;
}

gpuchunk_result *result_take(struct collector *collector, const char *device) {
    uint64_t earlier = collector->output_taken;
    struct result *result = malloc(sizeof *result);
    if (!result || !collector_take(collector, &result->stretch)) {
        free(result);
        return NULL;
    }
    struct stretch *stretch = &result->stretch;
    array_trim(&stretch->cuts);
    array_trim(&stretch->counts);
    array_trim(&stretch->lengths);
    const void *cuts = collector->output ? collector->output + earlier : stretch->cuts.data;
    *stpncpy(result->device, device ? device : "", sizeof result->device - 1) = '\0';
    result->view = (gpuchunk_result){
        .count = stretch->count,
        .length = stretch->length,
        .ends = collector->form == CUTS_ENDS ? cuts : NULL,
        .bitmap = collector->form == CUTS_BITMAP ? cuts : NULL,
        .items = stretch->counts.size / sizeof(uint64_t),
        .counts = stretch->counts.data,
        .lengths = stretch->lengths.data,
        .item = stretch->item,
        .start = stretch->start,
        .failed = stretch->failures.size / sizeof(struct failure),
        .last = device != NULL,
        .device = result->device,
        .more = stretch->more,
        .columns = view_columns(result, collector, earlier / sizeof(uint64_t)),
    };
    if (result->view.failed > 1)
        qsort(stretch->failures.data, result->view.failed, sizeof(struct failure),
              compare_failures);
    return &result->view;
}

const gpuchunk_column *gpuchunk_result_column(const gpuchunk_result *result, const char *name) {
    const gpuchunk_column *column = result && name ? result->columns : NULL;
    while (column && strcmp(column->name, name) != 0)
        column = column->next;
    return column;
}

int gpuchunk_column_hex(const gpuchunk_column *column, uint64_t entry, char *text, uint64_t size) {
    if (!column || !text)
        return REPORT_NULL();
    if (column->type != GPUCHUNK_COLUMN_DIGEST && column->type != GPUCHUNK_COLUMN_XET_HASH)
        return report_misuse(__func__, "the column holds numbers");
    if (entry >= column->entries)
        return report_misuse(__func__, "the column has no such entry");
    uint64_t width = column->entry_size;
    if (size <= 2 * width)
        return report_misuse(__func__, "the text has too little room");
    const uint8_t *bytes = (const uint8_t *)column->data + entry * width;
    size_t reversal = column->type == GPUCHUNK_COLUMN_XET_HASH ? sizeof(uint64_t) - 1 : 0;
    for (size_t i = 0; i < width; i++) {
        uint8_t byte = bytes[i ^ reversal];
        *text++ = "0123456789abcdef"[byte >> 4];
        *text++ = "0123456789abcdef"[byte & 15];
    }
    *text = '\0';
    return 0;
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
