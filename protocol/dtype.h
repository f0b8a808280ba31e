/* The twelve number types. All are little-endian. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "protocol/error.h"

enum dtype {
    DTYPE_I8,
    DTYPE_U8,
    DTYPE_I16,
    DTYPE_U16,
    DTYPE_I32,
    DTYPE_U32,
    DTYPE_I64,
    DTYPE_U64,
    DTYPE_F16,
    DTYPE_BF16,
    DTYPE_F32,
    DTYPE_F64,
    DTYPE_COUNT,
};

#define DTYPE_NAMES "i8 u8 i16 u16 i32 u32 i64 u64 f16 bf16 f32 f64"

static inline bool dtype_is_integer(enum dtype dtype) {
    return dtype <= DTYPE_U64;
}

const char *dtype_name(enum dtype dtype);
size_t dtype_size(enum dtype dtype);
bool dtype_parse(const char *name, enum dtype *dtype, struct error *error);
/* Fails unless `bytes` is a whole number of elements. */
bool dtype_check_length(enum dtype dtype, uint64_t bytes, struct error *error);
