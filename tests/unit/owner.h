/* Owns a job on the rig's scheduler: feeds it a series, and checks each piece against the oracle.
 * One thread uses an owner. */
#pragma once

#include "tests/unit/rig.h"

/* Zero is the default for each, and the placement is gpu:0. */
struct order {
    struct customer *customer;
    struct window_params params;
    enum shape shape;
    double (*sample)(uint64_t index); /* replaces the shape; from 0 to 32,767 */
    uint64_t length, items;           /* each item has that length */
    uint64_t tile, block;             /* elements, and bytes that are new in a block */
    int placement;
    enum residence residence;
    enum cuts_form form;
    bool is_strict, is_small, is_stream;
};

struct owner {
    struct job job;
    struct order order;
    uint64_t *table;
    uint8_t *bytes;
    bool *is_end;
    uint64_t size, fed;
    uint64_t covered, pieces; /* by what has been collected */
    struct cursor next;
    struct error error;
    pthread_cond_t woken;
    bool has_news;
};

/* Seats and starts a job, with no input yet. */
struct owner *owner_open(struct order order);
/* Gives it one more block. False if that was the last. */
bool owner_feed(struct owner *owner);
/* Both, until it has all its input. */
struct owner *owner_start(struct order order);

/* Whether the tile begins with input of this job. */
bool owner_leads(const struct owner *owner, struct seen_tile tile);

/* Waits for a call of `wake` since the last wait. */
void owner_await_news(struct owner *owner);
/* Takes about that many bytes of results. True if the job is over. */
bool owner_collect(struct owner *owner, uint64_t bytes);
void owner_cancel(struct owner *owner);

/* Collects until the job is over, and frees it. A success must have covered all the input. */
enum error_code owner_finish(struct owner *owner);
void assert_succeeds(struct owner *owner);
