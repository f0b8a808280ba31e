#include "protocol/dtype.h"

#include <inttypes.h>
#include <string.h>

static const struct {
    const char *name;
    size_t size;
} types[DTYPE_COUNT] = {
    [DTYPE_I8] = {"i8", 1},     [DTYPE_U8] = {"u8", 1},   [DTYPE_I16] = {"i16", 2},
    [DTYPE_U16] = {"u16", 2},   [DTYPE_I32] = {"i32", 4}, [DTYPE_U32] = {"u32", 4},
    [DTYPE_I64] = {"i64", 8},   [DTYPE_U64] = {"u64", 8}, [DTYPE_F16] = {"f16", 2},
    [DTYPE_BF16] = {"bf16", 2}, [DTYPE_F32] = {"f32", 4}, [DTYPE_F64] = {"f64", 8},
};

const char *dtype_name(enum dtype dtype) {
    return types[dtype].name;
}

size_t dtype_size(enum dtype dtype) {
    return types[dtype].size;
}

bool dtype_parse(const char *name, enum dtype *dtype, struct error *error) {
    for (int type = 0; type < DTYPE_COUNT; type++) {
        if (strcmp(types[type].name, name) == 0) {
            *dtype = (enum dtype)type;
            return true;
        }
    }
    return FAIL(error, ERROR_BAD_PARAMETER, "unknown dtype '%s': use one of " DTYPE_NAMES, name);
}

bool dtype_check_length(enum dtype dtype, uint64_t bytes, struct error *error) {
    if (bytes % types[dtype].size == 0)
        return true;
    return FAIL(error, ERROR_BAD_INPUT,
                "a length of %" PRIu64 " bytes is not a multiple of %zu, the size of %s", bytes,
                types[dtype].size, types[dtype].name);
}
