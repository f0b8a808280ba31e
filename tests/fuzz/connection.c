/* The input is a script for three clients. Each step is an action, an argument, a 16-bit length and
 * that many bytes. Whatever they do, the daemon must hold nothing once they have gone. */
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "protocol/util.h"
#include "tests/fuzz/client.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/stage.h"

/* seeds.py has the same list. */
enum action {
    FRAME,      /* the bytes are its header; the argument splits it */
    PAYLOAD,    /* of the next frame: the bytes, doubled as often as the argument says */
    RAW,        /* the argument splits the bytes */
    DESCRIPTOR, /* the argument picks one for the next write */
    SETTLE,
    DEAFEN, /* or listen again */
    SWITCH, /* to another client */
    HANG_UP,
    AGE,
    DRAIN,
    ACTION_COUNT
};

enum {
    CLIENT_COUNT = 3,
    FILE_BYTES = 320 << 10,
    PAYLOAD_LIMIT = 512 << 10,
    /* Those that the daemon could leak are the lowest that are free. */
    WATCHED_FDS = 48
};

static int files[4]; /* sealed, read-only, unsealed, and a pipe */
static uint8_t content[FILE_BYTES];

struct cast {
    struct client clients[CLIENT_COUNT];
    struct client *speaker;
    size_t payload_size;
};

static uint8_t payload[PAYLOAD_LIMIT];

static void fill(int file) {
    ssize_t written = pwrite(file, content, sizeof content, 0);
    assert(written == sizeof content);
}

static void make_files(void) {
    /* Small numbers, which suit every method, and then noise. */
    for (uint32_t i = 0; i < FILE_BYTES; i++)
        content[i] = i < FILE_BYTES / 2 && i % 4 ? 0 : (uint8_t)(i * i * 2654435761U >> 24);
    static const int seals[] = {F_SEAL_SHRINK, F_SEAL_SHRINK | F_SEAL_WRITE, 0};
    for (size_t i = 0; i < COUNT_OF(seals); i++) {
        files[i] = memfd_create("fuzz", MFD_ALLOW_SEALING);
        fill(files[i]);
        (void)fcntl(files[i], F_ADD_SEALS, seals[i]);
    }
    int ends[2] = {-1, -1};
    (void)!pipe(ends);
    files[3] = ends[0];
}

static uint64_t open_fds(void) {
    uint64_t bits = 0;
    for (int fd = 0; fd < WATCHED_FDS; fd++)
        bits |= (uint64_t)(fcntl(fd, F_GETFD) >= 0) << fd;
    return bits;
}

/* The last client counts as remote. */
static void give_floor(struct cast *cast, size_t number) {
    struct client *client = cast->speaker = &cast->clients[number % CLIENT_COUNT];
    if (client->socket > 0)
        return;
    bool is_local = number % CLIENT_COUNT < CLIENT_COUNT - 1;
    *client = (struct client){.socket = stage_connect(is_local), .is_local = is_local};
}

static void send_frame(struct cast *cast, const uint8_t *header, size_t size, size_t split) {
    static uint8_t frame[sizeof(struct frame_prefix) + UINT16_MAX + PAYLOAD_LIMIT];
    struct frame_prefix prefix = {(uint32_t)size, (uint32_t)cast->payload_size};
    uint8_t *end = mempcpy(mempcpy(frame, &prefix, sizeof prefix), header, size);
    end = mempcpy(end, payload, cast->payload_size);
    cast->payload_size = 0;
    client_send(cast->speaker, frame, (size_t)(end - frame), split);
}

static void set_payload(struct cast *cast, const uint8_t *bytes, size_t size, int doublings) {
    memcpy(payload, bytes, size);
    for (; doublings > 0 && 2 * size <= PAYLOAD_LIMIT; doublings--, size *= 2)
        memcpy(payload + size, payload, size);
    cast->payload_size = size;
}

static void hang_up(struct cast *cast, bool is_half) {
    if (is_half) {
        shutdown(cast->speaker->socket, SHUT_WR);
        stage_turn();
        return;
    }
    close(cast->speaker->socket);
    cast->speaker->socket = 0;
    give_floor(cast, (size_t)(cast->speaker - cast->clients));
}

static void act(struct cast *cast, enum action action, uint8_t argument, const uint8_t *bytes,
                size_t size) {
    struct client *client = cast->speaker;
    switch (action) {
    case FRAME:
        send_frame(cast, bytes, size, argument);
        break;
    case PAYLOAD:
        set_payload(cast, bytes, size, argument % 32);
        break;
    case RAW:
        client_send(client, bytes, size, argument);
        break;
    case DESCRIPTOR:
        if (client->fd_count < SENT_FD_LIMIT)
            client->fds[client->fd_count++] = files[argument % COUNT_OF(files)];
        break;
    case SETTLE:
        stage_settle();
        client_read(client);
        break;
    case DEAFEN:
        client->is_deaf = !client->is_deaf;
        break;
    case SWITCH:
        give_floor(cast, argument);
        break;
    case HANG_UP:
        hang_up(cast, argument % 2);
        break;
    case AGE:
        stage_age();
        break;
    default:
        stage_drain(argument % 2);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static struct cast cast;
    if (!files[0]) {
        make_files();
        stage_init();
    }
    fill(files[0]); /* jobs write their cuts there */
    uint64_t fds_before = open_fds();
    cast = (struct cast){0};
    give_floor(&cast, 0);
    for (size_t at = 0, length = 0; at + 4 <= size; at += 4 + length) {
        length = min_u64(data[at + 2] | data[at + 3] << 8, size - at - 4);
        act(&cast, data[at] % ACTION_COUNT, data[at + 1], data + at + 4, length);
    }
    for (struct client *each = cast.clients; each < cast.clients + CLIENT_COUNT; each++) {
        if (each->socket > 0) {
            client_read(each);
            close(each->socket);
        }
    }
    stage_end();
    assert(open_fds() == fds_before);
    return 0;
}
