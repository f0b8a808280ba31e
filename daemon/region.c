#include "daemon/region.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "protocol/placement.h"

struct attachment {
    struct request request;
    struct request_errand errand;
    struct region *region;
    struct error error;
};

struct region *region_find(const struct connection *connection, uint64_t id) {
    struct region *region = NULL;
    LIST_FOREACH (region, &connection->regions, link)
        if (region->id == id)
            break;
    return region;
}

struct region *region_use(const struct connection *connection, uint64_t id, struct error *error) {
    struct region *region = region_find(connection, id);
    if (region)
        region->references++;
    else
        error_set(error, ERROR_BAD_REGION, "this connection has no region %" PRIu64, id);
    return region;
}

static struct crew *crew_for(const struct memory *memory) {
    return memory->import.kind == MEMORY_SHARED ? &memory->user->crew : &memory->user->importer;
}

static void free_region(struct region *region) {
    quota_return(&region->memory.user->quotas, RESOURCE_REGIONS, 1);
    free(region);
}

static void unmap(struct errand *errand) {
    struct region *region = CONTAINER_OF(errand, struct region, unmapping);
    memory_unmap(&region->memory);
    free_region(region);
}

void region_unref(struct region *region) {
    if (!region || --region->references > 0)
        return;
    region->unmapping = (struct errand){.run = unmap};
    crew_send(crew_for(&region->memory), &region->unmapping);
}

static void map(struct request_errand *errand) {
    struct attachment *attachment = CONTAINER_OF(errand, struct attachment, errand);
    (void)memory_map(&attachment->region->memory, &attachment->error);
}

static void on_mapped(struct request_errand *errand) {
    struct attachment *attachment = CONTAINER_OF(errand, struct attachment, errand);
    struct request *request = &attachment->request;
    if (attachment->error.code)
        free_region(attachment->region);
    else if (request->is_answered)
        region_unref(attachment->region);
    else
        LIST_INSERT_HEAD(&request->connection->regions, attachment->region, link);
    request_answer(request, PLACE_AUTO, &attachment->error);
    request_free(request);
}

static bool check_attach(const struct peer *peer, const struct message *message,
                         struct error *error) {
    bool is_ipc = message->memory == MEMORY_CUDA_IPC;
    if (!peer->is_local)
        return FAIL(error, ERROR_DENIED, "memory cannot be attached over TCP");
    if (is_ipc && !peer->may_send_ipc_handles)
        return FAIL(error, ERROR_DENIED,
                    "only the daemon's own user and its ipc-group may send a CUDA IPC handle");
    if (is_ipc != (message->fds == 0))
        return FAIL(error, ERROR_MALFORMED,
                    "'cuda-ipc' memory needs a 'handle', and any other a descriptor");
    return (message->size > 0 && message->size < LENGTH_LIMIT) ||
           FAIL(error, ERROR_BAD_REGION, "a region cannot have %" PRIu64 " bytes", message->size);
}

bool region_attach(struct connection *connection, struct incoming *incoming, struct error *error) {
    static const struct request_kind kind = {.stop = request_give_up};
    const struct message *message = &incoming->message;
    struct user *user = connection->peer.user;
    if (!check_attach(&connection->peer, message, error) ||
        !quota_take(&user->quotas, RESOURCE_REGIONS, 1, error))
        return false;
    struct region *region = malloc(sizeof *region);
    struct attachment *attachment =
        region ? request_new(connection, message->id, &kind, sizeof *attachment, error) : NULL;
    if (!attachment) {
        quota_return(&user->quotas, RESOURCE_REGIONS, 1);
        free(region);
        return error->code ? false : FAIL_NO_MEMORY(error);
    }
    *region = (struct region){
        .id = message->id,
        .references = 1,
        .memory = {.pool = connection->loop->scheduler->pool,
                   .user = user,
                   .import = {.kind = message->memory, .fd = incoming->fd, .size = message->size}},
    };
    memcpy(region->memory.import.handle, message->handle, sizeof message->handle);
    incoming->fd = -1;
    attachment->region = region;
    attachment->errand = (struct request_errand){
        .crew = crew_for(&region->memory), .work = map, .on_return = on_mapped};
    request_send_errand(&attachment->request, &attachment->errand);
    return true;
}

static void forget(struct region *region) {
    LIST_REMOVE(region, link);
    region_unref(region);
}

bool region_detach(struct connection *connection, const struct message *message,
                   struct error *error) {
    struct region *region = region_use(connection, message->region, error);
    if (!region)
        return false;
    region->references--;
    forget(region);
    connection_confirm(connection, message->id);
    return true;
}

void regions_detach_all(struct connection *connection) {
    while (!LIST_EMPTY(&connection->regions))
        forget(LIST_FIRST(&connection->regions));
}
