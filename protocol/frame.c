#include "protocol/frame.h"

#include <inttypes.h>
#include <string.h>

bool frame_read_prefix(const void *bytes, struct frame_prefix *prefix, struct error *error) {
    memcpy(prefix, bytes, sizeof *prefix);
    if (prefix->header_size > FRAME_HEADER_LIMIT)
        return FAIL(error, ERROR_TOO_LARGE,
                    "a frame's header of %" PRIu32 " bytes exceeds the limit of %d",
                    prefix->header_size, FRAME_HEADER_LIMIT);
    if (prefix->payload_size > FRAME_PAYLOAD_LIMIT)
        return FAIL(error, ERROR_TOO_LARGE,
                    "a frame's payload of %" PRIu32 " bytes exceeds the limit of %d",
                    prefix->payload_size, FRAME_PAYLOAD_LIMIT);
    return true;
}

/* What follows a msgpack type byte: a big-endian count of `count_size` bytes, `fixed` more bytes,
 * and for each unit of the count either `values` nested values or, if that is 0, one byte. */
struct layout {
    uint8_t count_size, fixed, values;
};

enum {
    FIRST_LONG_TYPE = 0xc0,
    UNUSED_TYPE = 0xc1,
    FIRST_NEGATIVE_FIXINT = 0xe0
};

static const struct layout long_types[FIRST_NEGATIVE_FIXINT - FIRST_LONG_TYPE] = {
    {0, 0, 0}, {0, 0, 0}, {0, 0, 0}, {0, 0, 0},             /* nil, unused, false, true */
    {1, 0, 0}, {2, 0, 0}, {4, 0, 0},                        /* bin */
    {1, 1, 0}, {2, 1, 0}, {4, 1, 0},                        /* ext */
    {0, 4, 0}, {0, 8, 0},                                   /* float */
    {0, 1, 0}, {0, 2, 0}, {0, 4, 0}, {0, 8, 0},             /* uint */
    {0, 1, 0}, {0, 2, 0}, {0, 4, 0}, {0, 8, 0},             /* int */
    {0, 2, 0}, {0, 3, 0}, {0, 5, 0}, {0, 9, 0}, {0, 17, 0}, /* fixext */
    {1, 0, 0}, {2, 0, 0}, {4, 0, 0},                        /* str */
    {2, 0, 1}, {4, 0, 1},                                   /* array */
    {2, 0, 2}, {4, 0, 2},                                   /* map */
};

bool frame_header_is_whole(const uint8_t *header, size_t size) {
    uint64_t at = 0;
    uint64_t owed = 1;
    while (owed > 0 && at + owed <= size) {
        uint8_t type = header[at++];
        struct layout layout = {0};
        uint64_t count = 0;
        if (type >= FIRST_LONG_TYPE && type < FIRST_NEGATIVE_FIXINT) {
            layout = long_types[type - FIRST_LONG_TYPE];
        } else if (type >= 0xa0 && type < FIRST_LONG_TYPE) { /* fixstr */
            count = type & 0x1f;
        } else if (type >= 0x80 && type < 0xa0) { /* fixmap, fixarray */
            count = type & 0x0f;
            layout.values = type < 0x90 ? 2 : 1;
        }
        if (type == UNUSED_TYPE || at + layout.count_size > size)
            return false;
        for (int i = 0; i < layout.count_size; i++)
            count = count << 8 | header[at++];
        at += layout.fixed + (layout.values ? 0 : count);
        owed += count * layout.values - 1;
    }
    return owed == 0 && at == size;
}
