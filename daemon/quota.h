/* Limits on what clients can make the daemon hold: for each user, and for all of them together. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

#include "protocol/error.h"

enum resource {
    RESOURCE_CONNECTIONS,
    RESOURCE_JOBS,
    RESOURCE_DESCRIPTORS,
    RESOURCE_REGIONS,
    RESOURCE_MEMORY,
    RESOURCE_UNREAD_RESULTS,
    RESOURCE_ATTACHED_MEMORY,
    RESOURCE_PINNED_MEMORY,
    RESOURCE_COUNT
};

/* What follows "user-" or "max-" in the name of its setting. */
const char *resource_name(enum resource resource);

struct quotas {
    atomic_uint_fast64_t used[RESOURCE_COUNT];
    const uint64_t *limits;
    struct quotas *total; /* that a user's are part of */
};

/* Fails, and takes nothing, if that would pass the user's limit or the total one: as busy, unless
 * waiting cannot help. */
bool quota_take(struct quotas *user, enum resource resource, uint64_t amount, struct error *error);
/* For what the daemon holds already. */
void quota_force(struct quotas *user, enum resource resource, uint64_t amount);
void quota_return(struct quotas *user, enum resource resource, uint64_t amount);

/* How much more could be taken before either use comes to its limit divided by `parts`. */
uint64_t quota_room(const struct quotas *user, enum resource resource, uint64_t parts);
