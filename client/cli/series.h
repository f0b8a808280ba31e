/* A series of numbers in a user's file. Each format has a reader that turns the source's bytes into
 * blocks of little-endian samples. */
#pragma once

#include "client/cli/source.h"
#include "protocol/method.h"

#define NPY_MAGIC "\x93NUMPY"

/* Valid until the source is filled again. */
struct block {
    const void *data;
    size_t size;
};

union sample {
    double real;
    int64_t integer;
};

struct series {
    enum dtype dtype;
    bool takes_booleans; /* as u8 */
    bool has_size;
    uint64_t size;    /* of all the samples, in bytes */
    bool is_in_place; /* they are the bytes of a regular file, from the source's position */

    /* Consumes all of the source's buffer that is complete, and at its end the rest. */
    bool (*decode)(struct series *series, struct block *block, struct error *error);
    union {
        struct {
            bool is_swapped;
            uint64_t decoded;
        } binary;
        struct {
            uint64_t line, first_blank_line;
            union sample samples[SOURCE_CAPACITY / 2 + 1];
        } text;
    };
    struct source source;
    char path[];
};

/* `dtype` is NULL unless the user named one. Complains and returns NULL on failure. */
struct series *series_open(const char *path, enum input_kind kind, const char *dtype);
void series_close(struct series *series);

/* The readers. Each looks at the start of the source, and sets the series up. */
bool npy_begin(struct series *series, struct error *error);
/* Needs the dtype, f64 or i64. */
bool text_begin(struct series *series, struct error *error);
/* Needs the dtype, the byte order, and the size if a header gave one. */
bool binary_begin(struct series *series, struct error *error);
