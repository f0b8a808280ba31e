/* Cuts what a client sends into frames. Bulk payloads go straight to the job that they are for. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct connection;

/* A small job arrives whole in one read. */
enum {
    INBOX_BYTES = 64 << 10
};

struct inbox {
    bool is_stalled; /* until a job has room, or the client has read its replies */
    bool is_in_payload;
    bool has_had_its_job; /* the loop itself has run one of its jobs in this turn */
    uint64_t payload_left;
    uint64_t payload_for; /* a job's id; the payload is dropped if there is no such job */
    size_t start, end;
    uint8_t buffer[INBOX_BYTES];
};

/* Each reads a fair amount, and is false if the client has gone. */
bool inbox_receive(struct connection *connection);
bool inbox_discard(struct connection *connection);
