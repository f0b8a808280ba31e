/* Any bytes, as a frame's prefix and as its header in each direction. */
#include <string.h>

#include "protocol/message.h"
#include "tests/fuzz/fuzz.h"

typedef bool decoder(const uint8_t *header, size_t size, struct message *message,
                     struct error *error);

/* What has been encoded decodes, and then encodes to the same bytes. */
static void check_round_trip(decoder *decode, const struct message *message) {
    uint8_t first[MESSAGE_ENCODED_LIMIT];
    uint8_t second[MESSAGE_ENCODED_LIMIT];
    size_t skipped = sizeof(struct frame_prefix);
    size_t size = message_encode(message, 0, first);
    struct message again;
    struct error error;
    bool is_decoded = decode(first + skipped, size - skipped, &again, &error);
    assert(is_decoded && again.op == message->op);
    size_t second_size = message_encode(&again, 0, second);
    assert(second_size == size && memcmp(first, second, size) == 0);
}

static void check_header(decoder *decode, const uint8_t *header, size_t size) {
    struct message message;
    struct error error = {0};
    if (decode(header, size, &message, &error)) {
        check_round_trip(decode, &message);
        return;
    }
    /* The refusal quotes the header, and must still make a frame. */
    assert(error.code && *error.message);
    check_round_trip(message_decode_reply,
                     &(struct message){.op = OP_DONE, .id = message.id, .error = error});
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct frame_prefix prefix;
    struct error error;
    if (size >= sizeof prefix && frame_read_prefix(data, &prefix, &error))
        assert(prefix.header_size <= FRAME_HEADER_LIMIT &&
               prefix.payload_size <= FRAME_PAYLOAD_LIMIT);
    check_header(message_decode_request, data, size);
    check_header(message_decode_reply, data, size);
    return 0;
}
