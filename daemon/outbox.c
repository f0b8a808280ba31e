#include "daemon/outbox.h"

#include <stdlib.h>
#include <string.h>

#define OUTBOX_BYTES (2 * MIB)
enum {
    PARTS_PER_WRITE = 256
};

struct parcel {
    STAILQ_ENTRY(parcel) link;
    struct piece *piece;
    size_t payload_size, header_size;
    uint8_t header[];
};

static uint64_t footprint(const struct parcel *parcel) {
    return sizeof *parcel + parcel->header_size +
           (parcel->piece ? piece_footprint(parcel->piece) : 0);
}

void outbox_init(struct outbox *outbox) {
    *outbox = (struct outbox){0};
    STAILQ_INIT(&outbox->parcels);
}

static void drop_first(struct outbox *outbox) {
    struct parcel *parcel = STAILQ_FIRST(&outbox->parcels);
    STAILQ_REMOVE_HEAD(&outbox->parcels, link);
    outbox->bytes -= footprint(parcel);
    free(parcel->piece);
    free(parcel);
}

void outbox_clear(struct outbox *outbox) {
    while (!STAILQ_EMPTY(&outbox->parcels))
        drop_first(outbox);
}

bool outbox_add(struct outbox *outbox, const struct message *message, struct piece *piece,
                uint64_t payload_size) {
    uint8_t header[MESSAGE_ENCODED_LIMIT];
    size_t header_size = message_encode(message, (uint32_t)payload_size, header);
    struct parcel *parcel = malloc(sizeof *parcel + header_size);
    if (!parcel) {
        free(piece);
        return false;
    }
    *parcel =
        (struct parcel){.piece = piece, .payload_size = payload_size, .header_size = header_size};
    memcpy(parcel->header, header, header_size);
    STAILQ_INSERT_TAIL(&outbox->parcels, parcel, link);
    outbox->bytes += footprint(parcel);
    return true;
}

/* Lists what is left of `bytes` once `skipped` more have been passed over. */
static size_t add_part(struct iovec *part, void *bytes, size_t size, uint64_t *skipped) {
    size_t passed = min_u64(size, *skipped);
    *skipped -= passed;
    *part = (struct iovec){(uint8_t *)bytes + passed, size - passed};
    return passed < size;
}

bool outbox_flush(struct outbox *outbox, struct channel *channel) {
    struct iovec parts[PARTS_PER_WRITE];
    size_t count = 0;
    uint64_t skipped = outbox->sent;
    struct parcel *parcel = STAILQ_FIRST(&outbox->parcels);
    for (; parcel && count + 2 <= PARTS_PER_WRITE; parcel = STAILQ_NEXT(parcel, link)) {
        count += add_part(&parts[count], parcel->header, parcel->header_size, &skipped);
        if (parcel->piece)
            count +=
                add_part(&parts[count], parcel->piece->payload, parcel->payload_size, &skipped);
    }
    ssize_t moved = count ? channel_write(channel, parts, count) : 0;
    if (moved == CHANNEL_CLOSED)
        return false;
    outbox->sent += (uint64_t)moved;
    while ((parcel = STAILQ_FIRST(&outbox->parcels)) &&
           outbox->sent >= parcel->header_size + parcel->payload_size) {
        outbox->sent -= parcel->header_size + parcel->payload_size;
        drop_first(outbox);
    }
    return true;
}

uint64_t outbox_room(const struct outbox *outbox) {
    return OUTBOX_BYTES - min_u64(OUTBOX_BYTES, outbox->bytes);
}
