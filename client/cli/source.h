/* The bytes of a file or a pipe, through a buffer of fixed size. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "protocol/error.h"

enum {
    SOURCE_CAPACITY = 1 << 20
};

struct source {
    int fd;
    bool is_regular;
    uint64_t position, file_size; /* `position` is that of `bytes` in the file */
    bool at_end;                  /* nothing follows what is in the buffer */
    char *bytes;                  /* read and not consumed, with room for a terminator after them */
    size_t size;
    _Alignas(uint64_t) char buffer[SOURCE_CAPACITY + 1];
};

/* "-" is standard input. The source must start out zeroed. */
bool source_open(struct source *source, const char *path, struct error *error);
void source_close(struct source *source);

/* Adds what one read gives, which may move the bytes. The buffer must not be full. */
bool source_fill(struct source *source, struct error *error);
/* Fills until there are `size` bytes, or the input ends. */
bool source_require(struct source *source, size_t size, struct error *error);
void source_consume(struct source *source, size_t size);
bool source_starts_with(const struct source *source, const char *prefix);
