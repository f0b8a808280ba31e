/* Which keys each op has, and where they go in a struct message. Private to this folder. */
#pragma once

#include "protocol/message.h"

enum key {
    KEY_OP,
    KEY_ID,
    KEY_VERSION,
    KEY_HEARTBEAT_MS,
    KEY_MAX_FRAME,
    KEY_FDS,
    KEY_METHOD,
    KEY_DTYPE,
    KEY_PARAMS,
    KEY_DEVICE,
    KEY_CUTS,
    KEY_DEADLINE_MS,
    KEY_REGION,
    KEY_RING,
    KEY_OUTPUT,
    KEY_OFFSET,
    KEY_SIZE,
    KEY_ITEMS,
    KEY_ACTIVE_REGION,
    KEY_ACTIVE_OFFSET,
    KEY_ACTIVE_SIZE,
    KEY_MORE,
    KEY_MEMORY,
    KEY_HANDLE,
    KEY_ITEM,
    KEY_START,
    KEY_COUNT,
    KEY_BITMAP,
    KEY_NAME,
    KEY_UUID,
    KEY_CAPABILITY,
    KEY_TOTAL_MEMORY,
    KEY_FREE_MEMORY,
    KEY_POOL_MEMORY,
    KEY_THREADS,
    KEY_VALID,
    KEY_REASON,
    KEY_TILE,
    KEY_NEED,
    KEY_PINNED_MEMORY,
    KEY_RELEASE,
    KEY_HEALTH,
    KEY_UPTIME_MS,
    KEY_CONNECTIONS,
    KEY_JOBS_ACTIVE,
    KEY_JOBS_DONE,
    KEY_JOBS_FAILED,
    KEY_INPUT_BYTES,
    KEY_ERROR,
    KEY_MESSAGE,
    KEY_RETRYABLE,
    KEY_LIMIT,
};

#define KEY_BIT(key) ((uint64_t)1 << (key))

enum field_kind {
    FIELD_NUMBER,
    FIELD_FLAG,
    FIELD_TEXT,
    FIELD_BYTES,
    FIELD_CHOICE, /* an enum, sent as one of `choices` */
    FIELD_METHOD,
    FIELD_DTYPE,
    FIELD_PARAMS,
    FIELD_PLACEMENT,
    FIELD_ERROR,
    FIELD_RETRYABLE,
};

struct field {
    const char *name;
    enum field_kind kind;
    size_t offset, size;
    const char *const *choices; /* ends with NULL */
};

/* Sets of KEY_BIT. Optional keys are left out when they hold their default. */
struct op_keys {
    uint64_t required, optional;
};

extern const struct field schema_fields[KEY_LIMIT];
extern const struct op_keys schema_ops[OP_COUNT];
