/* Memory that a connection has attached. It stays mapped until its last job lets go. */
#pragma once

#include "daemon/connection.h"
#include "daemon/memory.h"

struct region {
    LIST_ENTRY(region) link;
    uint64_t id;
    int references;
    struct memory memory;
    struct errand unmapping;
};

bool region_attach(struct connection *connection, struct incoming *incoming, struct error *error);
bool region_detach(struct connection *connection, const struct message *message,
                   struct error *error);
void regions_detach_all(struct connection *connection);

struct region *region_find(const struct connection *connection, uint64_t id);

/* Finds a region and takes a reference to it. */
struct region *region_use(const struct connection *connection, uint64_t id, struct error *error);
/* Accepts null. */
void region_unref(struct region *region);
