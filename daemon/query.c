#include "daemon/query.h"

#include <stdio.h>

#include "protocol/placement.h"

#define SET_TEXT(field, text) (void)snprintf(field, sizeof(field), "%s", text)

struct query {
    struct request request;
    struct request_errand errand;
    struct pool *pool;
    struct message question;
    struct error error;
    int reply_count;
    struct message replies[];
};

static void describe_gpu(struct device *gpu, struct message *reply) {
    *reply = (struct message){
        .op = OP_DEVICE, .device = gpu->number, .total_memory = gpu->facts.total_memory};
    SET_TEXT(reply->name, gpu->facts.name);
    SET_TEXT(reply->uuid, gpu->facts.uuid);
    (void)snprintf(reply->capability, sizeof reply->capability, "%d.%d", gpu->facts.major,
                   gpu->facts.minor);
    pthread_mutex_lock(&gpu->lock);
    reply->valid = gpu->is_valid;
    reply->pool_memory = gpu->is_equipped ? device_pool_bytes(gpu, gpu->slot_bytes) : 0;
    if (!gpu->is_valid)
        SET_TEXT(reply->reason, gpu->why_not.message);
    pthread_mutex_unlock(&gpu->lock);
    struct error ignored;
    if (reply->valid)
        (void)gpu->driver->free_memory(gpu->number, &reply->free_memory, &ignored);
}

static void list_devices(struct request_errand *errand) {
    struct query *query = CONTAINER_OF(errand, struct query, errand);
    struct pool *pool = query->pool;
    pool_probe(pool);
    for (int i = 0; i < pool->gpu_count; i++)
        describe_gpu(&pool->gpus[i], &query->replies[query->reply_count++]);
    struct message *cpu = &query->replies[query->reply_count++];
    *cpu = (struct message){.op = OP_DEVICE,
                            .device = PLACE_CPU,
                            .valid = true,
                            .threads = (uint64_t)pool->options.threads};
    SET_TEXT(cpu->name, pool->cpu.facts.name);
    if (pool->gpu_count == 0)
        SET_TEXT(cpu->reason, pool->why_none.message);
}

static void plan(struct request_errand *errand) {
    struct query *query = CONTAINER_OF(errand, struct query, errand);
    const struct message *question = &query->question;
    struct demand demand = {{&question->recipe, false}, question->device, question->size};
    struct seat seat;
    if (!dtype_check_length(question->recipe.dtype, question->size, &query->error) ||
        seat_find(query->pool, &demand, SEAT_PREVIEW, &seat, &query->error) != SEAT_FOUND)
        return;
    struct message *reply = &query->replies[query->reply_count++];
    *reply = (struct message){
        .op = OP_PLANNED,
        .device = seat.device->number,
        .tile = seat.room.positions,
        .need = seat.need,
        .pool_memory = device_pool_bytes(seat.device, seat.slot_bytes),
        .pinned_memory = device_pinned_bytes(seat.device, seat.slot_bytes),
    };
    SET_TEXT(reply->reason, seat.reason);
}

static void reply(struct request_errand *errand) {
    struct query *query = CONTAINER_OF(errand, struct query, errand);
    struct request *request = &query->request;
    for (int i = 0; !request->is_answered && i < query->reply_count; i++) {
        query->replies[i].id = request->id;
        connection_send(request->connection, &query->replies[i], NULL, 0);
    }
    request_answer(request, PLACE_AUTO, &query->error);
    request_free(request);
}

bool query_start(struct connection *connection, const struct message *message,
                 struct error *error) {
    static const struct request_kind kind = {.stop = request_give_up};
    bool is_plan = message->op == OP_PLAN;
    size_t size = sizeof(struct query) + (is_plan ? 1 : LANE_COUNT) * sizeof(struct message);
    struct query *query = request_new(connection, message->id, &kind, size, error);
    if (!query)
        return false;
    query->pool = connection->loop->scheduler->pool;
    query->question = *message;
    query->errand =
        (struct request_errand){.work = is_plan ? plan : list_devices, .on_return = reply};
    request_send_errand(&query->request, &query->errand);
    return true;
}

void query_status(struct connection *connection, uint64_t id) {
    struct message report;
    monitor_report(connection->loop->monitor, &report);
    report.id = id;
    connection_send(connection, &report, NULL, 0);
    connection_confirm(connection, id);
}
