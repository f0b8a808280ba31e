/* Replies that no real daemon sends, and real ones split at every byte, from a scripted peer. */
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "harness.h"
#include "protocol/message.h"

enum {
    FIRST_ID = 2 /* opening the client takes one */
};

struct peer {
    int listener, socket;
    gpuchunk_client *client;
    gpuchunk_job *job;
};

static size_t encode(struct message message, const uint64_t *words, size_t count, uint8_t *frame) {
    size_t size = message_encode(&message, (uint32_t)(count * sizeof *words), frame);
    if (count > 0)
        memcpy(frame + size, words, count * sizeof *words);
    return size + count * sizeof *words;
}

static void reply(const struct peer *peer, struct message message, const uint64_t *words,
                  size_t count) {
    uint8_t frame[2 * MESSAGE_ENCODED_LIMIT];
    (void)send(peer->socket, frame, encode(message, words, count, frame), MSG_NOSIGNAL);
}

static void *greet(void *argument) {
    struct peer *peer = argument;
    peer->socket = accept(peer->listener, NULL, NULL);
    reply(peer,
          (struct message){OP_HELLO, .version = PROTOCOL_VERSION, .max_frame = FRAME_PAYLOAD_LIMIT},
          NULL, 0);
    return NULL;
}

/* Connects a client to the peer, and starts a stream. */
static void peer_start(struct peer *peer, gpuchunk_cuts form) {
    struct sockaddr_un local = {.sun_family = AF_UNIX};
    char address[sizeof local.sun_path + 8];
    (void)snprintf(local.sun_path, sizeof local.sun_path, "/tmp/gpuchunk-peer-%d", getpid());
    (void)snprintf(address, sizeof address, "unix:%s", local.sun_path);
    peer->listener = socket(AF_UNIX, SOCK_STREAM, 0);
    assert_int_equal(bind(peer->listener, (struct sockaddr *)&local, sizeof local), 0);
    assert_int_equal(listen(peer->listener, 1), 0);
    pthread_t thread;
    pthread_create(&thread, NULL, greet, peer);
    gpuchunk_client_settings settings = {address, .retries = GPUCHUNK_NO_RETRIES};
    assert_ok(gpuchunk_client_open_with(&settings, &peer->client));
    pthread_join(thread, NULL);
    unlink(local.sun_path);

    gpuchunk_options *options = window_on("cpu");
    gpuchunk_input input = {.dtype = "u8", .source = GPUCHUNK_STREAM};
    assert_ok(gpuchunk_options_set_cuts(options, form));
    assert_ok(gpuchunk_job_start(peer->client, options, &input, NULL, &peer->job));
    gpuchunk_options_free(options);
}

static void peer_stop(struct peer *peer) {
    gpuchunk_job_free(peer->job);
    gpuchunk_client_close(peer->client);
    close(peer->socket);
    close(peer->listener);
}

#define PIECE(...)                                                                                 \
    { OP_PIECE, FIRST_ID, __VA_ARGS__ }

static void bad_replies_are_refused(void **state) {
    (void)state;
    static const struct {
        const char *words;
        gpuchunk_cuts form;
        struct message message;
        size_t count;
        uint64_t payload[4];
    } cases[] = {
        {"its tables", GPUCHUNK_CUTS_ENDS, PIECE(.items = 1), 1, {0}},
        {"its tables", GPUCHUNK_CUTS_COUNT, PIECE(.items = 1, .count = 1), 3, {1, 9, 9}},
        {"out of order", GPUCHUNK_CUTS_ENDS, PIECE(.items = 2), 4, {0}},
        {"out of order", GPUCHUNK_CUTS_ENDS, PIECE(.items = 1, .start = 5), 2, {0}},
        {"its payload", GPUCHUNK_CUTS_ENDS, PIECE(.items = 1, .count = 2), 3, {2, 9, 9}},
        {"its chunks", GPUCHUNK_CUTS_ENDS, PIECE(.items = 1, .count = 1), 3, {2, 9, 9}},
        {"its chunks", GPUCHUNK_CUTS_ENDS, PIECE(.items = 1, .count = 1ULL << 61), 2, {1ULL << 61}},
        {"its chunks", GPUCHUNK_CUTS_ENDS, PIECE(.items = 1, .bitmap = true), 2, {0, UINT64_MAX}},
        {"its payload", GPUCHUNK_CUTS_ENDS, PIECE(.items = 1, .bitmap = true), 3, {0, 65, 0}},
        {"its bitmap", GPUCHUNK_CUTS_ENDS, PIECE(.items = 1, .bitmap = true), 3, {0, 64, 255}},
        {"the bitmap", GPUCHUNK_CUTS_BITMAP, PIECE(.items = 1), 2, {0}},
        {"last piece", GPUCHUNK_CUTS_ENDS, {OP_DONE, .id = FIRST_ID}, 0, {0}},
        {"none belongs", GPUCHUNK_CUTS_ENDS, {OP_DONE, .id = FIRST_ID}, 1, {0}},
        {"not made", GPUCHUNK_CUTS_ENDS, {OP_DONE, .id = 77}, 0, {0}},
        {"not offered", GPUCHUNK_CUTS_ENDS, {OP_FETCH, FIRST_ID, .size = 1}, 0, {0}},
        {"not have", GPUCHUNK_CUTS_ENDS, {OP_ITEM_FAILED, FIRST_ID, .item = 1}, 0, {0}},
        {"its reason",
         GPUCHUNK_CUTS_ENDS,
         {OP_DONE, .error = {ERROR_MALFORMED, "its reason"}},
         0,
         {0}},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct peer peer;
        peer_start(&peer, cases[i].form);
        reply(&peer, cases[i].message, cases[i].payload, cases[i].count);
        assert_fails(gpuchunk_job_finish(peer.job, &(gpuchunk_result *){NULL}), "malformed",
                     cases[i].words);
        peer_stop(&peer);
    }
}

static void take_ends(const struct peer *peer, gpuchunk_result expected) {
    gpuchunk_result *result;
    assert_ok(gpuchunk_job_take(peer->job, &result));
    assert_same_ends(result, &expected);
    assert_int_equal(result->start, expected.start);
    gpuchunk_result_free(result);
}

static void cuts_can_be_taken_while_a_piece_is_arriving(void **state) {
    (void)state;
    const uint64_t first[] = {2, 10, 3, 7};
    const uint64_t second[] = {3, 90, 11, 50, 100};
    uint8_t frame[2 * MESSAGE_ENCODED_LIMIT];
    size_t size = encode((struct message)PIECE(.items = 1, .start = 10, .count = 3), second,
                         COUNT(second), frame);
    for (size_t split = 1; split < size; split++) {
        struct peer peer;
        peer_start(&peer, GPUCHUNK_CUTS_ENDS);
        reply(&peer, (struct message)PIECE(.items = 1, .count = 2, .more = true), first, 4);
        assert_int_equal(write(peer.socket, frame, split), split);
        take_ends(&peer, (gpuchunk_result){2, 10, .ends = first + 2});
        assert_int_equal(write(peer.socket, frame + split, size - split), size - split);
        take_ends(&peer, (gpuchunk_result){3, 90, .ends = second + 2, .start = 10});
        peer_stop(&peer);
    }
}

static void cuts_without_a_done_are_no_success(void **state) {
    (void)state;
    struct peer peer;
    peer_start(&peer, GPUCHUNK_CUTS_ENDS);
    reply(&peer, (struct message)PIECE(.items = 1, .count = 1), (uint64_t[]){1, 9, 9}, 3);
    shutdown(peer.socket, SHUT_RDWR);
    assert_fails(gpuchunk_job_finish(peer.job, &(gpuchunk_result *){NULL}), "disconnected", "");
    peer_stop(&peer);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bad_replies_are_refused),
        cmocka_unit_test(cuts_can_be_taken_while_a_piece_is_arriving),
        cmocka_unit_test(cuts_without_a_done_are_no_success),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
