/* What bare sockets can do between two threads. */
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "tests/bench/bench.h"

#define COPY_BYTES (512 * MIB)
#define RING_BYTES (8 * MIB)
enum {
    ROUND_TRIPS = 4000,
    COPIES = 3
};

struct pair {
    int ends[2];
    uint8_t *source, *ring;
};

static void connect_tcp(int ends[2]) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    struct sockaddr *generic = (struct sockaddr *)&address;
    socklen_t size = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    ends[0] = socket(AF_INET, SOCK_STREAM, 0);
    if (bind(listener, generic, size) != 0 || listen(listener, 1) != 0 ||
        getsockname(listener, generic, &size) != 0 || connect(ends[0], generic, size) != 0 ||
        (ends[1] = accept(listener, NULL, NULL)) < 0)
        die("cannot connect over loopback");
    close(listener);
    for (int i = 0; i < 2; i++)
        (void)setsockopt(ends[i], IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
}

static void exchange(int socket, const void *out, size_t out_size, void *in, size_t in_size) {
    if ((out_size && send(socket, out, out_size, 0) != (ssize_t)out_size) ||
        (in_size && recv(socket, in, in_size, MSG_WAITALL) != (ssize_t)in_size))
        die("a bare socket failed");
}

static void *answer(void *context) {
    struct pair *pair = context;
    for (int copy = 0; copy <= COPIES; copy++) {
        for (uint64_t at = 0; at < COPY_BYTES; at += MIB)
            exchange(pair->ends[1], NULL, 0, pair->ring + at % RING_BYTES, MIB);
        exchange(pair->ends[1], pair->ring, 1, NULL, 0);
    }
    for (int trip = 0; trip <= ROUND_TRIPS; trip++) {
        exchange(pair->ends[1], NULL, 0, pair->ring, 64);
        exchange(pair->ends[1], pair->ring, 64, NULL, 0);
    }
    return NULL;
}

static void copy(void *context) {
    struct pair *pair = context;
    exchange(pair->ends[0], pair->source, COPY_BYTES, pair->source, 1);
}

static void round_trip(void *context) {
    struct pair *pair = context;
    exchange(pair->ends[0], pair->source, 64, pair->source, 64);
}

static double measure(struct pair *pair, double *rate) {
    pthread_t thread;
    pthread_create(&thread, NULL, answer, pair);
    *rate = (double)COPY_BYTES / median_seconds(COPIES, copy, pair);
    double seconds = median_seconds(ROUND_TRIPS, round_trip, pair);
    pthread_join(thread, NULL);
    close(pair->ends[0]);
    close(pair->ends[1]);
    return seconds;
}

void measure_sockets(struct ceilings *ceilings) {
    struct pair pair = {.source = malloc(COPY_BYTES), .ring = malloc(RING_BYTES)};
    memset(pair.source, 1, COPY_BYTES);
    socketpair(AF_UNIX, SOCK_STREAM, 0, pair.ends);
    ceilings->round_trip = measure(&pair, &ceilings->unix_copy);
    connect_tcp(pair.ends);
    (void)measure(&pair, &ceilings->tcp_copy);
    free(pair.source);
    free(pair.ring);
    show("", "ceiling: a Unix socket", ceilings->unix_copy / 1e9, "GB/s", 0, 0);
    show("", "ceiling: TCP on loopback", ceilings->tcp_copy / 1e9, "GB/s", 0, 0);
    show("", "ceiling: a round trip on a Unix socket", ceilings->round_trip * 1e6, "us", 0, 0);
}
