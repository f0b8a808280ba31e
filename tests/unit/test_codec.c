/* What is encoded decodes to the same, and nothing damaged gets through by accident. */
#include "protocol/method.h"
#include "protocol/placement.h"
#include "protocol/schema.h"
#include "tests/unit/unit.h"

enum {
    LAST_PLACEMENT = 9999
};

static unsigned random_choice(const struct field *field, uint64_t *seed) {
    unsigned count = 1;
    while (field->choices[count])
        count++;
    return (unsigned)random_below(seed, count);
}

static struct recipe random_recipe(uint64_t *seed, bool is_longest) {
    struct recipe recipe = window_recipe((enum dtype)random_below(seed, DTYPE_COUNT), WINDOW_LIMIT);
    struct window_params *params = &recipe.params.window;
    params->window -= is_longest ? 0 : random_below(seed, WINDOW_LIMIT);
    params->threshold = 1 / (2 + (double)random_bits(seed));
    params->lengths.min = LENGTH_LIMIT >> (is_longest ? 0 : random_below(seed, 63));
    return recipe;
}

static void fill(struct message *message, const struct field *field, uint64_t *seed,
                 bool is_longest) {
    char *value = (char *)message + field->offset;
    uint64_t shortfall = is_longest ? 0 : random_bits(seed);
    switch (field->kind) {
    case FIELD_NUMBER:
        memcpy(value, &(uint64_t){UINT64_MAX >> shortfall % 64}, sizeof(uint64_t));
        break;
    case FIELD_FLAG:
        *(bool *)value = shortfall % 2 == 0;
        break;
    case FIELD_TEXT:
    case FIELD_BYTES:
        for (size_t i = 0; i < field->size - 1 - shortfall % field->size; i++)
            value[i] = (char)('a' + random_below(seed, 26));
        break;
    case FIELD_CHOICE:
        memcpy(value, &(unsigned){random_choice(field, seed)}, sizeof(unsigned));
        break;
    case FIELD_METHOD:
        message->recipe = random_recipe(seed, is_longest);
        break;
    case FIELD_PLACEMENT:
        message->device = is_longest ? LAST_PLACEMENT : PLACE_CPU + (int)(shortfall % 6);
        break;
    case FIELD_ERROR:
        message->error.code = (enum error_code)(1 + random_below(seed, ERROR_INTERNAL));
        break;
    default:
        break;
    }
}

static void make_message(struct message *message, enum op op, uint64_t *seed, bool is_longest) {
    *message = (struct message){.op = op, .device = PLACE_AUTO};
    uint64_t chosen = is_longest ? UINT64_MAX : random_bits(seed);
    uint64_t keys = schema_ops[op].required | (schema_ops[op].optional & chosen);
    for (int key = KEY_OP + 1; key < KEY_LIMIT; key++)
        if (keys & KEY_BIT(key))
            fill(message, &schema_fields[key], seed, is_longest);
}

struct frame {
    uint8_t bytes[MESSAGE_ENCODED_LIMIT];
    uint8_t *header;
    struct frame_prefix prefix;
};

static void encode(const struct message *message, struct frame *frame) {
    struct error error;
    size_t size = message_encode(message, 12345, frame->bytes);
    assert_in_range(size, sizeof frame->prefix + 1, MESSAGE_ENCODED_LIMIT);
    assert_true(frame_read_prefix(frame->bytes, &frame->prefix, &error));
    assert_int_equal(frame->prefix.header_size, size - sizeof frame->prefix);
    assert_int_equal(frame->prefix.payload_size, 12345);
    frame->header = frame->bytes + sizeof frame->prefix;
}

static bool decode(enum op op, const uint8_t *header, size_t size, struct message *message,
                   struct error *error) {
    uint8_t *copy = exact_copy(header, size);
    bool ok = (op < OP_FIRST_REPLY ? message_decode_request : message_decode_reply)(copy, size,
                                                                                    message, error);
    free(copy);
    return ok;
}

static void assert_round_trip(const struct message *sent) {
    struct frame frame;
    struct message received;
    struct error error;
    encode(sent, &frame);
    if (!decode(sent->op, frame.header, frame.prefix.header_size, &received, &error))
        fail_msg("%s", error.message);
    for (int key = 0; key < KEY_LIMIT; key++) {
        const struct field *field = &schema_fields[key];
        assert_memory_equal((const char *)sent + field->offset, (char *)&received + field->offset,
                            field->size);
    }
}

static void for_messages(int rounds, bool is_longest, void (*check)(const struct message *)) {
    uint64_t seed = 1;
    for (int i = 0; i < rounds * OP_COUNT; i++) {
        struct message message;
        make_message(&message, (enum op)(i % OP_COUNT), &seed, is_longest);
        check(&message);
    }
}

TEST(every_op_makes_the_round_trip) {
    for_messages(200, false, assert_round_trip);
}

TEST(the_longest_messages_fit) {
    for_messages(100, true, assert_round_trip);
}

static void assert_truncations_fail(const struct message *sent) {
    struct frame frame;
    encode(sent, &frame);
    for (size_t size = 0; size < frame.prefix.header_size; size++) {
        struct message received;
        struct error error;
        assert_false(decode(sent->op, frame.header, size, &received, &error));
        assert_error(&error, ERROR_MALFORMED, "not one whole msgpack map");
    }
}

TEST(every_truncation_is_malformed) {
    for_messages(3, true, assert_truncations_fail);
}

static void assert_damage_is_survived(const struct message *sent) {
    struct frame frame;
    encode(sent, &frame);
    for (size_t bit = 0; bit < 8 * (size_t)frame.prefix.header_size; bit++) {
        struct message received;
        struct error error = {0};
        frame.header[bit / 8] ^= 1 << bit % 8;
        if (!decode(sent->op, frame.header, frame.prefix.header_size, &received, &error))
            assert_true(error.code && error.message[0]);
        else if (received.op == OP_RUN || received.op == OP_PLAN)
            assert_round_trip(&received);
        frame.header[bit / 8] ^= 1 << bit % 8;
    }
}

TEST(a_flipped_bit_gives_an_error_or_a_valid_message) {
    for_messages(2, false, assert_damage_is_survived);
}

TEST(text_that_may_not_be_utf8_is_sent_as_ascii) {
    struct message message = {.op = OP_DONE, .error = {ERROR_IO, "caf\xc3\n"}};
    struct frame frame;
    struct error error;
    encode(&message, &frame);
    assert_true(decode(OP_DONE, frame.header, frame.prefix.header_size, &message, &error));
    assert_string_equal(message.error.message, "caf??");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_op_makes_the_round_trip),
        cmocka_unit_test(the_longest_messages_fit),
        cmocka_unit_test(every_truncation_is_malformed),
        cmocka_unit_test(a_flipped_bit_gives_an_error_or_a_valid_message),
        cmocka_unit_test(text_that_may_not_be_utf8_is_sent_as_ascii),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
