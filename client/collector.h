/* Joins a job's pieces into stretches, trusting none of their sizes. */
#pragma once

#include "client/array.h"
#include "client/gpuchunk.h"
#include "protocol/results.h"

struct failure {
    uint64_t item;
    gpuchunk_error error;
};

/* What has arrived and not been taken. */
struct stretch {
    uint64_t item, start;
    uint64_t count, length;
    uint64_t cuts_size; /* bytes, in `cuts` or in the output buffer */
    bool more;          /* its last item goes on */
    struct array counts, lengths, failures;
    struct array columns[COLUMN_LIMIT];
    struct array cuts; /* past `cuts_size` lies the start of a piece that is still arriving */
};

struct collector {
    enum cuts_form form;
    struct columns columns;
    uint64_t items;
    const uint8_t *output; /* the output buffer, if there is one */
    struct output_layout layout;
    uint64_t output_taken; /* bytes of cuts */

    uint64_t next_item, next_start; /* where the next piece must begin */
    uint64_t arriving;              /* bytes of the current piece that go straight to `cuts` */
    struct stretch stretch;
};

/* Sets `arriving`, and makes room. The caller appends that many bytes, the last of the payload, to
 * `stretch.cuts`, and passes the bytes before them to collector_end_piece. */
bool collector_begin_piece(struct collector *collector, const struct message *piece,
                           uint64_t payload_size, struct error *error);
bool collector_end_piece(struct collector *collector, const struct message *piece,
                         const struct array *head, struct error *error);
bool collector_add_failure(struct collector *collector, const struct message *failure,
                           struct error *error);
/* Fails unless the pieces have covered every item. */
bool collector_check_complete(const struct collector *collector, struct error *error);

bool collector_has_news(const struct collector *collector);
/* Moves the stretch out, and starts the next. Fails if memory runs out. */
bool collector_take(struct collector *collector, struct stretch *taken);
/* Forgets every piece. None may have been taken. */
void collector_restart(struct collector *collector);
void stretch_done(struct stretch *stretch);
