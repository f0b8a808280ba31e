/* A frame: two lengths, a msgpack header, and raw payload bytes. See docs/protocol.md. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "protocol/error.h"

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "Lengths, samples and result columns are read in place, so the host must be little-endian."
#endif

enum {
    FRAME_HEADER_LIMIT = 4096,
    FRAME_PAYLOAD_LIMIT = 64 << 20,
};

struct frame_prefix {
    uint32_t header_size, payload_size;
};

/* Reads the first sizeof(struct frame_prefix) bytes of a frame, and enforces the limits. */
bool frame_read_prefix(const void *bytes, struct frame_prefix *prefix, struct error *error);

/* Whether the bytes are exactly one msgpack value. msgpack-c reserves memory for whatever count a
 * container declares, so this must pass before it sees a header. */
bool frame_header_is_whole(const uint8_t *header, size_t size);
