/* The checks that come before msgpack-c sees a frame. */
#include <msgpack.h>

#include "protocol/frame.h"
#include "tests/unit/unit.h"

TEST(the_prefix_is_held_to_its_limits) {
    struct frame_prefix prefix;
    struct error error;
    assert_true(frame_read_prefix("\x00\x10\x00\x00\x00\x00\x00\x04", &prefix, &error));
    assert_int_equal(prefix.header_size, FRAME_HEADER_LIMIT);
    assert_int_equal(prefix.payload_size, FRAME_PAYLOAD_LIMIT);
    assert_false(frame_read_prefix("\x01\x10\x00\x00\x00\x00\x00\x00", &prefix, &error));
    assert_error(&error, ERROR_TOO_LARGE, "header of 4097 bytes");
    assert_false(frame_read_prefix("\x01\x00\x00\x00\x01\x00\x00\x04", &prefix, &error));
    assert_error(&error, ERROR_TOO_LARGE, "payload of 67108865 bytes");
}

static bool is_whole(const void *bytes, size_t size) {
    uint8_t *copy = exact_copy(bytes, size);
    bool verdict = frame_header_is_whole(copy, size);
    free(copy);
    return verdict;
}

TEST(a_count_beyond_the_bytes_is_refused) {
    /* The 32-bit forms of bin, ext, str, array and map. */
    static const uint8_t types[] = {0xc6, 0xc9, 0xdb, 0xdd, 0xdf};
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        uint8_t bomb[150];
        memset(bomb, 0xff, sizeof bomb);
        for (size_t size = 5; size <= sizeof bomb; size += 5) {
            bomb[size - 5] = types[i];
            assert_false(is_whole(bomb, size));
        }
    }
}

TEST(nested_counts_cannot_each_claim_the_same_bytes) {
    uint8_t header[FRAME_HEADER_LIMIT] = {0};
    for (size_t at = 0; at < 90; at += 3)
        memcpy(header + at, (uint8_t[]){0xdc, 0x0f, 0x00}, 3);
    assert_false(is_whole(header, sizeof header));
}

/* Returns how many values must follow, as the contents of a container. */
static uint64_t pack_random(msgpack_packer *packer, uint64_t *seed, bool may_nest) {
    static const char filler[70000];
    static const size_t sizes[] = {0, 1, 2, 3, 4, 8, 16, 31, 32, 255, 256, sizeof filler};
    size_t size = sizes[random_below(seed, COUNT_OF(sizes))];
    uint64_t number = random_bits(seed);
    number >>= random_below(seed, 64);
    uint64_t values = random_below(seed, 20);
    switch (random_below(seed, may_nest ? 12 : 9)) {
    case 0:
        msgpack_pack_nil(packer);
        return 0;
    case 1:
        (number % 2 ? msgpack_pack_true : msgpack_pack_false)(packer);
        return 0;
    case 2:
        msgpack_pack_uint64(packer, number);
        return 0;
    case 3:
        msgpack_pack_int64(packer, (int64_t)~number);
        return 0;
    case 4:
        msgpack_pack_float(packer, (float)number);
        return 0;
    case 5:
        msgpack_pack_double(packer, (double)number);
        return 0;
    case 6:
        msgpack_pack_str_with_body(packer, filler, size);
        return 0;
    case 7:
        msgpack_pack_bin_with_body(packer, filler, size);
        return 0;
    case 8:
        msgpack_pack_ext_with_body(packer, filler, size, 1);
        return 0;
    case 9:
        msgpack_pack_array(packer, values);
        return values;
    default:
        msgpack_pack_map(packer, values);
        return 2 * values;
    }
}

TEST(a_packed_value_is_whole_at_its_own_size_only) {
    uint64_t seed = 1;
    for (int round = 0; round < 1000; round++) {
        msgpack_sbuffer buffer = {0};
        msgpack_packer packer;
        msgpack_packer_init(&packer, &buffer, msgpack_sbuffer_write);
        for (uint64_t packed = 0, owed = 1; packed < owed; packed++)
            owed += pack_random(&packer, &seed, packed < 20);
        size_t size = buffer.size;
        msgpack_pack_nil(&packer);
        assert_true(is_whole(buffer.data, size));
        assert_false(is_whole(buffer.data, size + 1));
        assert_false(is_whole(buffer.data, size - 1));
        assert_false(is_whole(buffer.data, random_below(&seed, size)));
        msgpack_sbuffer_destroy(&buffer);
    }
}

static bool unpacks_whole(const uint8_t *bytes, size_t size) {
    msgpack_unpacked unpacked;
    msgpack_unpacked_init(&unpacked);
    size_t used = 0;
    int status = msgpack_unpack_next(&unpacked, (const char *)bytes, size, &used);
    msgpack_unpacked_destroy(&unpacked);
    return status == MSGPACK_UNPACK_SUCCESS && used == size;
}

TEST(every_type_byte_gets_the_verdict_of_msgpack) {
    for (int type = 0; type <= UINT8_MAX; type++) {
        /* A small count, wherever this type keeps it, that msgpack-c can afford to believe. */
        for (size_t at = 1; at <= 4; at++) {
            uint8_t bytes[40] = {(uint8_t)type};
            bool is_huge = (type == 0xdd || type == 0xdf) && at < 4;
            bytes[at] = is_huge ? 0 : 3;
            for (size_t size = 0; size <= sizeof bytes; size++)
                if (is_whole(bytes, size) != unpacks_whole(bytes, size))
                    fail_msg("they disagree on type %#x with %zu bytes", type, size);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_prefix_is_held_to_its_limits),
        cmocka_unit_test(a_count_beyond_the_bytes_is_refused),
        cmocka_unit_test(nested_counts_cannot_each_claim_the_same_bytes),
        cmocka_unit_test(a_packed_value_is_whole_at_its_own_size_only),
        cmocka_unit_test(every_type_byte_gets_the_verdict_of_msgpack),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
