#include "daemon/quota.h"

#include <inttypes.h>

#include "protocol/util.h"

static const struct {
    const char *name, *unit;
} resources[RESOURCE_COUNT] = {
    [RESOURCE_CONNECTIONS] = {"connections", "connections"},
    [RESOURCE_JOBS] = {"jobs", "unfinished requests"},
    [RESOURCE_DESCRIPTORS] = {"descriptors", "descriptors"},
    [RESOURCE_REGIONS] = {"regions", "attached regions"},
    [RESOURCE_MEMORY] = {"memory", "bytes of input"},
    [RESOURCE_UNREAD_RESULTS] = {"unread-results", "bytes of unread results"},
    [RESOURCE_ATTACHED_MEMORY] = {"attached-memory", "attached bytes"},
    [RESOURCE_PINNED_MEMORY] = {"pinned-memory", "pinned bytes"},
};

const char *resource_name(enum resource resource) {
    return resources[resource].name;
}

static uint64_t room(uint64_t used, uint64_t limit) {
    return limit - min_u64(limit, used);
}

static bool take(struct quotas *quotas, enum resource resource, uint64_t amount,
                 struct error *error) {
    uint64_t limit = quotas->limits[resource];
    uint_fast64_t used = quotas->used[resource];
    while (amount <= room(used, limit))
        if (atomic_compare_exchange_weak(&quotas->used[resource], &used, used + amount))
            return true;
    return FAIL(error, amount > limit ? ERROR_TOO_LARGE : ERROR_BUSY,
                "%s would pass the limit of %" PRIu64 " %s (%s-%s)",
                quotas->total ? "this user" : "the daemon", limit, resources[resource].unit,
                quotas->total ? "user" : "max", resources[resource].name);
}

bool quota_take(struct quotas *user, enum resource resource, uint64_t amount, struct error *error) {
    if (!take(user, resource, amount, error))
        return false;
    if (take(user->total, resource, amount, error))
        return true;
    user->used[resource] -= amount;
    return false;
}

void quota_force(struct quotas *user, enum resource resource, uint64_t amount) {
    user->used[resource] += amount;
    user->total->used[resource] += amount;
}

void quota_return(struct quotas *user, enum resource resource, uint64_t amount) {
    user->used[resource] -= amount;
    user->total->used[resource] -= amount;
}

uint64_t quota_room(const struct quotas *user, enum resource resource, uint64_t parts) {
    return min_u64(room(user->used[resource], user->limits[resource] / parts),
                   room(user->total->used[resource], user->total->limits[resource] / parts));
}
