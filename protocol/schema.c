#include "protocol/schema.h"

static const char *const op_names[OP_COUNT + 1] = {
    [OP_HELLO] = "hello",     [OP_RUN] = "run",
    [OP_WRITE] = "write",     [OP_CANCEL] = "cancel",
    [OP_ATTACH] = "attach",   [OP_DETACH] = "detach",
    [OP_DEVICES] = "devices", [OP_PLAN] = "plan",
    [OP_PIECE] = "piece",     [OP_ITEM_FAILED] = "item_failed",
    [OP_DEVICE] = "device",   [OP_PLANNED] = "planned",
    [OP_STATUS] = "status",   [OP_REPORT] = "report",
    [OP_ALIVE] = "alive",     [OP_DONE] = "done",
    [OP_FETCH] = "fetch",     [OP_FILLED] = "filled",
};
static const char *const cuts_names[] = {"ends", "bitmap", "count", NULL};
static const char *const memory_names[] = {"shared", "cuda-ipc", "cuda-fd", NULL};

#define AT(member) offsetof(struct message, member), sizeof(((struct message *)0)->member)
#define FIELD(member, kind) #member, kind, AT(member), NULL

const struct field schema_fields[KEY_LIMIT] = {
    [KEY_OP] = {"op", FIELD_CHOICE, AT(op), op_names},
    [KEY_ID] = {FIELD(id, FIELD_NUMBER)},
    [KEY_VERSION] = {FIELD(version, FIELD_NUMBER)},
    [KEY_HEARTBEAT_MS] = {FIELD(heartbeat_ms, FIELD_NUMBER)},
    [KEY_MAX_FRAME] = {FIELD(max_frame, FIELD_NUMBER)},
    [KEY_FDS] = {FIELD(fds, FIELD_NUMBER)},
    [KEY_METHOD] = {"method", FIELD_METHOD, AT(recipe), NULL},
    [KEY_DTYPE] = {"dtype", FIELD_DTYPE, AT(recipe), NULL},
    [KEY_PARAMS] = {"params", FIELD_PARAMS, AT(recipe), NULL},
    [KEY_DEVICE] = {FIELD(device, FIELD_PLACEMENT)},
    [KEY_CUTS] = {"cuts", FIELD_CHOICE, AT(cuts), cuts_names},
    [KEY_DEADLINE_MS] = {FIELD(deadline_ms, FIELD_NUMBER)},
    [KEY_REGION] = {FIELD(region, FIELD_NUMBER)},
    [KEY_RING] = {FIELD(ring, FIELD_NUMBER)},
    [KEY_OUTPUT] = {FIELD(output, FIELD_NUMBER)},
    [KEY_OFFSET] = {FIELD(offset, FIELD_NUMBER)},
    [KEY_SIZE] = {FIELD(size, FIELD_NUMBER)},
    [KEY_ITEMS] = {FIELD(items, FIELD_NUMBER)},
    [KEY_ACTIVE_REGION] = {FIELD(active_region, FIELD_NUMBER)},
    [KEY_ACTIVE_OFFSET] = {FIELD(active_offset, FIELD_NUMBER)},
    [KEY_ACTIVE_SIZE] = {FIELD(active_size, FIELD_NUMBER)},
    [KEY_MORE] = {FIELD(more, FIELD_FLAG)},
    [KEY_MEMORY] = {"memory", FIELD_CHOICE, AT(memory), memory_names},
    [KEY_HANDLE] = {FIELD(handle, FIELD_BYTES)},
    [KEY_ITEM] = {FIELD(item, FIELD_NUMBER)},
    [KEY_START] = {FIELD(start, FIELD_NUMBER)},
    [KEY_COUNT] = {FIELD(count, FIELD_NUMBER)},
    [KEY_BITMAP] = {FIELD(bitmap, FIELD_FLAG)},
    [KEY_NAME] = {FIELD(name, FIELD_TEXT)},
    [KEY_UUID] = {FIELD(uuid, FIELD_TEXT)},
    [KEY_CAPABILITY] = {FIELD(capability, FIELD_TEXT)},
    [KEY_TOTAL_MEMORY] = {FIELD(total_memory, FIELD_NUMBER)},
    [KEY_FREE_MEMORY] = {FIELD(free_memory, FIELD_NUMBER)},
    [KEY_POOL_MEMORY] = {FIELD(pool_memory, FIELD_NUMBER)},
    [KEY_THREADS] = {FIELD(threads, FIELD_NUMBER)},
    [KEY_VALID] = {FIELD(valid, FIELD_FLAG)},
    [KEY_REASON] = {FIELD(reason, FIELD_TEXT)},
    [KEY_TILE] = {FIELD(tile, FIELD_NUMBER)},
    [KEY_NEED] = {FIELD(need, FIELD_NUMBER)},
    [KEY_PINNED_MEMORY] = {FIELD(pinned_memory, FIELD_NUMBER)},
    [KEY_RELEASE] = {FIELD(release, FIELD_TEXT)},
    [KEY_HEALTH] = {FIELD(health, FIELD_TEXT)},
    [KEY_UPTIME_MS] = {FIELD(uptime_ms, FIELD_NUMBER)},
    [KEY_CONNECTIONS] = {FIELD(connections, FIELD_NUMBER)},
    [KEY_JOBS_ACTIVE] = {FIELD(jobs_active, FIELD_NUMBER)},
    [KEY_JOBS_DONE] = {FIELD(jobs_done, FIELD_NUMBER)},
    [KEY_JOBS_FAILED] = {FIELD(jobs_failed, FIELD_NUMBER)},
    [KEY_INPUT_BYTES] = {FIELD(input_bytes, FIELD_NUMBER)},
    [KEY_ERROR] = {"error", FIELD_ERROR, AT(error.code), NULL},
    [KEY_MESSAGE] = {"message", FIELD_TEXT, AT(error.message), NULL},
    [KEY_RETRYABLE] = {"retryable", FIELD_RETRYABLE, AT(error.code), NULL},
};

#define K(name) KEY_BIT(KEY_##name)
#define ADDRESSED (K(OP) | K(ID))
#define ACTIVE (K(ACTIVE_REGION) | K(ACTIVE_OFFSET) | K(ACTIVE_SIZE))
#define FAILURE (K(ERROR) | K(MESSAGE) | K(RETRYABLE))

const struct op_keys schema_ops[OP_COUNT] = {
    [OP_HELLO] = {K(OP) | K(VERSION), K(HEARTBEAT_MS) | K(MAX_FRAME)},
    [OP_RUN] = {ADDRESSED | K(METHOD) | K(DTYPE),
                K(PARAMS) | K(DEVICE) | K(CUTS) | K(DEADLINE_MS) | K(FDS) | K(REGION) | K(RING) |
                    K(OUTPUT) | K(OFFSET) | K(SIZE) | K(ITEMS) | K(MORE) | ACTIVE},
    [OP_WRITE] = {ADDRESSED, K(MORE)},
    [OP_FILLED] = {ADDRESSED | K(COUNT), 0},
    [OP_CANCEL] = {ADDRESSED, 0},
    [OP_ATTACH] = {ADDRESSED | K(MEMORY) | K(SIZE), K(FDS) | K(HANDLE)},
    [OP_DETACH] = {ADDRESSED | K(REGION), 0},
    [OP_DEVICES] = {ADDRESSED, 0},
    [OP_PLAN] = {ADDRESSED | K(METHOD) | K(DTYPE) | K(SIZE), K(PARAMS) | K(DEVICE)},
    [OP_STATUS] = {ADDRESSED, 0},
    [OP_FETCH] = {ADDRESSED | K(START) | K(SIZE) | K(OFFSET), 0},
    [OP_PIECE] = {ADDRESSED | K(ITEM) | K(ITEMS) | K(START) | K(COUNT) | K(BITMAP) | K(MORE), 0},
    [OP_ITEM_FAILED] = {ADDRESSED | K(ITEM) | FAILURE, 0},
    [OP_DEVICE] = {ADDRESSED | K(DEVICE) | K(NAME) | K(VALID),
                   K(UUID) | K(CAPABILITY) | K(TOTAL_MEMORY) | K(FREE_MEMORY) | K(POOL_MEMORY) |
                       K(THREADS) | K(REASON)},
    [OP_PLANNED] = {ADDRESSED | K(DEVICE) | K(REASON) | K(TILE) | K(NEED) | K(POOL_MEMORY) |
                        K(PINNED_MEMORY),
                    0},
    [OP_REPORT] = {ADDRESSED | K(RELEASE) | K(HEALTH) | K(UPTIME_MS) | K(CONNECTIONS) |
                       K(JOBS_ACTIVE) | K(JOBS_DONE) | K(JOBS_FAILED) | K(INPUT_BYTES),
                   K(REASON)},
    [OP_ALIVE] = {K(OP), 0},
    [OP_DONE] = {ADDRESSED, K(DEVICE) | FAILURE},
};
