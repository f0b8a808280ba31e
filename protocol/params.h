/* Each method's parameters, as the back ends see them. */
#pragma once

#include <stdint.h>

#include "protocol/dtype.h"

/* Lengths stay below this, so sums of two cannot overflow. As a maximum it means "no limit". */
#define LENGTH_LIMIT ((uint64_t)1 << 62)

enum {
    WINDOW_LIMIT = 65536
};

enum method_id {
    METHOD_WINDOW,
    METHOD_SHIFT,
    METHOD_FASTCDC,
    METHOD_XET,
    METHOD_BUDGET,
    METHOD_COUNT,
};

struct length_limits {
    uint64_t min, max;
};

struct window_params {
    uint64_t window;
    double threshold;
    struct length_limits lengths;
    uint64_t stats;
};

enum {
    SHIFT_WINDOW_LIMIT = 1024
};

struct shift_params {
    double threshold;
    uint64_t min_window, max_window;
    struct length_limits lengths;
    uint64_t stats;
};

enum digest_kind {
    DIGEST_BLAKE3,
    DIGEST_SHA256,
    DIGEST_NONE,
};

struct fastcdc_params {
    uint64_t min, avg, max;
    uint64_t level, seed;
    uint64_t digest; /* an enum digest_kind */
};

enum oversize {
    OVERSIZE_ERROR,
    OVERSIZE_ALONE
};

struct budget_params {
    uint64_t budget, offsets, oversize, active, pack_active;
};

union params {
    struct window_params window;
    struct shift_params shift;
    struct fastcdc_params fastcdc;
    struct budget_params budget;
};

/* All that decides the cuts, besides the data. */
struct recipe {
    enum method_id method;
    enum dtype dtype;
    union params params;
};
