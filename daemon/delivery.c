#include "daemon/delivery.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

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

static bool write_output(struct delivery *delivery, const struct piece *piece,
                         struct error *error) {
    const struct import *memory = &delivery->output->memory.import;
    if (piece->cuts_size > memory->size - delivery->output_used)
        return FAIL(error, ERROR_TOO_LARGE,
                    "the cuts do not fit in the output region of %" PRIu64 " bytes", memory->size);
    memcpy((uint8_t *)memory->address + delivery->output_used, piece_cuts(piece), piece->cuts_size);
    delivery->output_used += piece->cuts_size;
    return true;
}

static void send_piece(const struct delivery *delivery, struct request *request,
                       struct piece *piece) {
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
    connection_send(request->connection, &header, piece,
                    piece_table_size(piece) + (delivery->output ? 0 : piece->cuts_size));
}

bool deliver(struct delivery *delivery, struct request *request, const struct tiler *tiler,
             struct share_list *shares, struct error *error) {
    bool ok = true;
    for (struct share *share = TAILQ_FIRST(shares), *next = NULL; share; share = next) {
        next = TAILQ_NEXT(share, link);
        ok = ok && (!delivery->output || write_output(delivery, share->piece, error));
        if (ok && delivery->has_bad_items)
            report_bad_items(request, tiler, share->piece);
        if (ok)
            send_piece(delivery, request, share->piece);
        else
            free(share->piece);
        free(share);
    }
    return ok;
}
