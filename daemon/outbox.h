/* Frames on their way to a client. */
#pragma once

#include "daemon/channel.h"
#include "gpu/piece.h"

struct outbox {
    STAILQ_HEAD(, parcel) parcels;
    uint64_t bytes; /* of memory that they take */
    uint64_t sent;  /* of the first */
};

void outbox_init(struct outbox *outbox);
void outbox_clear(struct outbox *outbox);

/* The payload is the first `payload_size` bytes of the piece's, if there is one. The outbox frees
 * the piece, even if it is out of memory and returns false. */
bool outbox_add(struct outbox *outbox, const struct message *message, struct piece *piece,
                uint64_t payload_size);

/* Sends what the socket takes, up to a fair amount. False if the client has gone. */
bool outbox_flush(struct outbox *outbox, struct channel *channel);

/* How much more is welcome before the client counts as a slow reader. */
uint64_t outbox_room(const struct outbox *outbox);
