/* Sends a job's finished pieces to its client. */
#pragma once

#include "daemon/region.h"

struct delivery {
    struct region *output; /* where the cuts go, if not to the socket */
    uint64_t output_used;
    bool is_batch, has_bad_items;
};

/* `output` is a region's id, or 0. */
bool delivery_init(struct delivery *delivery, const struct connection *connection, uint64_t output,
                   struct error *error);

/* Frees the shares, even on failure. */
bool deliver(struct delivery *delivery, struct request *request, const struct tiler *tiler,
             struct share_list *shares, struct error *error);
