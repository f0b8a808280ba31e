/* The bytes of a file or a pipe, through a buffer of fixed size. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "protocol/error.h"

/* The fuzzers make it small, so that short inputs span many buffers. */
#ifndef SOURCE_CAPACITY
#define SOURCE_CAPACITY (1 << 20)
#endif

struct source {
    int fd;
    bool is_regular;
    uint64_t position, file_size; /* `position` is that of `bytes` in the file */
    bool at_end;                  /* nothing follows what is in the buffer */
    char *bytes;                  /* read and not consumed, with a NUL after them */
    size_t size;
    /* Text is searched by words, so one may reach past the end. */
    _Alignas(uint64_t) char buffer[SOURCE_CAPACITY + sizeof(uint64_t)];
};

/* "-" is standard input. The source must start out zeroed. */
bool source_open(struct source *source, const char *path, struct error *error);
void source_close(struct source *source);

/* Adds what one read gives, which may move the bytes. The buffer must not be full. */
bool source_fill(struct source *source, struct error *error);
/* Fills until there are `size` bytes, or the input ends. */
bool source_require(struct source *source, size_t size, struct error *error);
/* Makes a range of a regular file all that is left to read. It must not be empty. */
bool source_narrow(struct source *source, uint64_t start, uint64_t size, struct error *error);
void source_consume(struct source *source, size_t size);
bool source_starts_with(const struct source *source, const char *prefix);
