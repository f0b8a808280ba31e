#include "daemon/delivery.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "protocol/results.h"

bool delivery_init(struct delivery *delivery, const struct connection *connection, uint64_t output,
                   struct error *error) {
    if (output == 0)
        return true;
    delivery->output = region_use(connection, output, error);
    return delivery->output &&
           (delivery->output->memory.is_writable ||
            FAIL(error, ERROR_BAD_REGION, "'output' must be a shared region that can be written"));
}

static void report_bad_items(struct request *request, const struct tiler *tiler,
                             const struct piece *piece) {
    struct message failure = {.op = OP_ITEM_FAILED, .id = request->id};
    for (failure.item = piece->item; failure.item < piece->item + piece->items; failure.item++)
        if (!tiler_check_item(tiler, failure.item, &failure.error))
            connection_send(request->connection, &failure, NULL, 0);
}

/* Faulty data fails an item of a batch, and any other job as a whole. */
static bool report_faults(const struct delivery *delivery, struct request *request,
                          const struct piece *piece, struct error *error) {
    for (uint64_t i = 0; i < piece->failure_count; i++) {
        const struct item_failure *fault = &piece_failures(piece)[i];
        if (!delivery->is_batch) {
            *error = fault->error;
            return false;
        }
        struct message failure = {
            .op = OP_ITEM_FAILED, .id = request->id, .item = fault->item, .error = fault->error};
        connection_send(request->connection, &failure, NULL, 0);
    }
    return true;
}

/* Moves the cuts and the chunks' columns to the output region, and closes up the rest. Sets the
 * size of the payload that remains. */
static bool write_output(struct delivery *delivery, const struct job *job, struct piece *piece,
                         uint64_t *payload_size, struct error *error) {
    const struct import *memory = &delivery->output->memory.import;
    struct columns columns = recipe_columns(&job->recipe);
    struct output_layout layout = output_layout_of(columns, job->form, memory->size);
    if (piece->cuts_size > layout.cuts_size - delivery->output_used)
        return FAIL(error, ERROR_TOO_LARGE,
                    "the cuts do not fit in the output region of %" PRIu64 " bytes", memory->size);
    uint8_t *output = memory->address;
    uint8_t *from = (uint8_t *)(piece->payload + 2 * piece->items);
    uint8_t *kept = from;
    for (size_t i = 0; i < columns.count; i++) {
        const struct column *column = &columns.each[i];
        uint64_t size = column_bytes(column, job->form, piece->count, piece->items);
        uint64_t earlier = delivery->output_used / sizeof(uint64_t) * column->size;
        bool is_output = column_is_output(column, job->form);
        memmove(is_output ? output + layout.offsets[i] + earlier : kept, from, size);
        kept += is_output ? 0 : size;
        from += size;
    }
    memcpy(output + delivery->output_used, from, piece->cuts_size);
    delivery->output_used += piece->cuts_size;
    *payload_size = (uint64_t)(kept - (uint8_t *)piece->payload);
    return true;
}

static void send_piece(struct request *request, struct piece *piece, uint64_t payload_size) {
    struct message header = {
        .op = OP_PIECE,
        .id = request->id,
        .item = piece->item,
        .items = piece->items,
        .start = piece->start,
        .count = piece->count,
        .bitmap = piece->is_bitmap,
        .more = piece->has_more,
    };
    connection_send(request->connection, &header, piece, payload_size);
}

bool deliver(struct delivery *delivery, struct request *request, const struct tiler *tiler,
             struct share_list *shares, struct error *error) {
    bool ok = true;
    for (struct share *share = TAILQ_FIRST(shares), *next = NULL; share; share = next) {
        next = TAILQ_NEXT(share, link);
        uint64_t size = piece_table_size(share->piece) + share->piece->cuts_size;
        ok = ok && report_faults(delivery, request, share->piece, error) &&
             (!delivery->output || write_output(delivery, share->job, share->piece, &size, error));
        if (ok && delivery->has_bad_items)
            report_bad_items(request, tiler, share->piece);
        if (ok)
            send_piece(request, share->piece, size);
        else
            free(share->piece);
        free(share);
    }
    return ok;
}
