/* Frame headers, in both directions. docs/protocol.md says what each key means. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "protocol/error.h"
#include "protocol/frame.h"
#include "protocol/params.h"

enum {
    PROTOCOL_VERSION = 1,
    BATCH_ITEM_LIMIT = 1 << 20,
    CUDA_IPC_HANDLE_BYTES = 64,
    /* Room for the prefix and the header of any message that this build encodes. */
    MESSAGE_ENCODED_LIMIT = 1024,
};

enum op {
    OP_HELLO,
    /* From the client. */
    OP_RUN,
    OP_WRITE,
    OP_FILLED,
    OP_CANCEL,
    OP_ATTACH,
    OP_DETACH,
    OP_DEVICES,
    OP_PLAN,
    OP_STATUS,
    /* From the daemon. */
    OP_FETCH,
    OP_PIECE,
    OP_ITEM_FAILED,
    OP_DEVICE,
    OP_PLANNED,
    OP_REPORT,
    OP_ALIVE,
    OP_DONE,
    OP_COUNT,
    OP_FIRST_REPLY = OP_FETCH,
};

/* The form in which a client wants its cuts. */
enum cuts_form {
    CUTS_ENDS,
    CUTS_BITMAP,
    CUTS_COUNT
};

enum memory_kind {
    MEMORY_SHARED,
    MEMORY_CUDA_IPC,
    MEMORY_CUDA_FD
};

/* An op uses some of these and leaves the rest zero. */
struct message {
    enum op op;
    uint64_t id;
    uint64_t version, heartbeat_ms, max_frame;
    uint64_t fds;

    struct recipe recipe;
    int device; /* a placement; absent from a request, it is PLACE_AUTO */
    enum cuts_form cuts;
    uint64_t deadline_ms;
    uint64_t region, ring, output, offset, size, items;
    uint64_t active_region, active_offset, active_size;
    bool more;

    enum memory_kind memory;
    uint8_t handle[CUDA_IPC_HANDLE_BYTES];

    uint64_t item, start, count;
    bool bitmap;

    char name[96], uuid[48], capability[16];
    uint64_t total_memory, free_memory, pool_memory, threads;
    bool valid;
    char reason[ERROR_MESSAGE_SIZE];
    uint64_t tile, need, pinned_memory;

    char release[16], health[16];
    uint64_t uptime_ms, connections, jobs_active, jobs_done, jobs_failed, input_bytes;

    struct error error;
};

/* Writes the prefix and the header of a frame, and returns their size. */
size_t message_encode(const struct message *message, uint32_t payload_size,
                      uint8_t frame[MESSAGE_ENCODED_LIMIT]);

/* Decode a header. An unknown key is an error in a request, and is skipped in a reply. On failure
 * `id` and `fds` are still set if they could be read, so that the right request is refused. */
bool message_decode_request(const uint8_t *header, size_t size, struct message *message,
                            struct error *error);
bool message_decode_reply(const uint8_t *header, size_t size, struct message *message,
                          struct error *error);
