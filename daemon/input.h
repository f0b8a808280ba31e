/* Turns a job's input, wherever it is, into items and blocks for the scheduler. input.c has what
 * all sources share, input_inline.c the bytes that come over the socket, input_ahead.c those
 * that must be asked for, from input_file.c or input_ring.c, and input_flags.c the active flags. */
#pragma once

#include "daemon/region.h"

struct input {
    struct request *request;
    struct job *job;
    struct device *device; /* once the job has begun */
    atomic_bool is_abandoned;

    /* The source is the region, the ring or the file, or else the socket. */
    struct region *region, *ring;
    int fd;
    uint64_t offset;
    uint64_t size; /* of all items; SIZE_UNKNOWN for a stream */

    bool is_batch, has_bad_items;
    uint64_t bad_bytes; /* of `size`, those that the bad items claim */
    uint64_t item_count;
    uint64_t *table; /* the items' sizes, then their offsets */
    uint64_t only_item[2];

    /* The active flags are whole before the job starts: in a region, or else in our own memory. */
    struct region *flags_region;
    uint8_t *flags;
    uint64_t flag_count;

    /* What the socket has yet to bring ahead of the input: a batch's table, then the flags. */
    struct iovec preamble[2];

    bool has_more;      /* `write` frames follow */
    uint64_t received;  /* from the socket, or asked for */
    struct block whole; /* the region, or an empty input */
    struct input_block *last;
    uint64_t held_bytes;
    int held_blocks;

    struct block *unfilled; /* the ring's first that the client has yet to fill */
};

/* Even after a failure, call input_done. */
bool input_init(struct input *input, struct request *request, struct job *job,
                struct incoming *incoming, struct error *error);
void input_done(struct input *input);

static inline bool input_awaits_preamble(const struct input *input) {
    return input->preamble[0].iov_len || input->preamble[1].iov_len;
}

/* Gives the job its items, once the preamble is whole. */
bool input_describe(struct input *input, struct error *error);

/* May block. True if the source is no file. */
bool input_check_file(const struct input *input, struct error *error);

/* The job is about to start on this device. */
void input_begin(struct input *input, struct device *device);

/* Keeps the blocks of a file or a ring coming. Call when the job has given some back. */
bool input_read_ahead(struct input *input, struct error *error);
void input_free_blocks(struct input *input, struct block_list *blocks);

/* The client has filled this many more blocks of the ring. */
bool input_accept_filled(struct input *input, uint64_t count, struct error *error);

/* False with no error if there is no room for now. */
bool input_room(struct input *input, uint64_t payload_left, struct iovec *room,
                struct error *error);
/* Returns whether that completed the preamble. */
bool input_take(struct input *input, uint64_t size);
bool input_end_payload(struct input *input, struct error *error);

static inline bool input_is_asked_for(const struct input *input) {
    return input->ring || input->fd >= 0;
}

/* The rest is for those files alone. */
static inline struct user *input_user(const struct input *input) {
    return input->request->connection->peer.user;
}

static inline bool input_is_inline(const struct input *input) {
    return !input->region && !input_is_asked_for(input);
}

static inline bool input_refuse_inline(struct error *error) {
    return FAIL(error, ERROR_MALFORMED,
                "input in a region, a ring or a file cannot also come inline");
}

/* Memory that counts against the user. */
void *input_allocate(const struct input *input, uint64_t size, struct error *error);
void input_deallocate(const struct input *input, void *memory, uint64_t size);

bool input_init_flags(struct input *input, const struct message *message, struct error *error);
/* Gives the job its flags, once it has its items. */
bool input_describe_flags(struct input *input, struct error *error);
/* For a stream of that many bytes so far, or in all. True of any other input. */
bool input_flags_cover(const struct input *input, uint64_t bytes, bool is_all, struct error *error);
void input_free_flags(struct input *input);

bool input_init_ring(struct input *input, uint64_t region, struct error *error);

struct input_block {
    struct block block;
    uint8_t *memory;
    uint64_t capacity;
    bool is_borrowed;
    struct input *input;
    struct request_errand reading;
    struct error error;
};

/* Adds a block for the job's bytes from `start` on. Two are enough to go on, so beyond that a lack
 * of memory is no error: the result is then null with no error set. `ring_offset`
 * places it, if the input has a ring. */
struct input_block *input_add_block(struct input *input, uint64_t start, uint64_t capacity,
                                    uint64_t ring_offset, struct error *error);

/* Each has the block filled, from a ring's client or from a file. */
void input_fetch_block(struct input_block *block);
void input_read_block(struct input_block *block);
