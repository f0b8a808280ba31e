#include "daemon/request.h"

#include <stdlib.h>

#include "daemon/connection.h"
#include "protocol/placement.h"

void request_table_init(struct request_table *table) {
    *table = (struct request_table){0};
    TAILQ_INIT(&table->waiting);
}

struct request *request_find(const struct request_table *table, uint64_t id) {
    struct request *request = NULL;
    LIST_FOREACH (request, &table->buckets[id % REQUEST_BUCKETS], link)
        if (request->id == id)
            break;
    return request;
}

void requests_stop_all(struct request_table *table, const struct error *error) {
    for (int i = 0; table->unanswered > 0 && i < REQUEST_BUCKETS; i++)
        for (struct request *request = NULL; (request = LIST_FIRST(&table->buckets[i]));)
            request->kind->stop(request, error);
}

static void stop_waiting(struct request *request) {
    if (request->is_waiting)
        TAILQ_REMOVE(&request->connection->requests.waiting, request, waiting_link);
    request->is_waiting = false;
}

void request_wait_for_outbox(struct request *request) {
    if (!request->is_waiting)
        TAILQ_INSERT_TAIL(&request->connection->requests.waiting, request, waiting_link);
    request->is_waiting = true;
}

void requests_resume(struct request_table *table, const struct outbox *outbox) {
    while (requests_are_waiting(table) && outbox_room(outbox) > 0) {
        struct request *request = TAILQ_FIRST(&table->waiting);
        stop_waiting(request);
        request->kind->resume(request);
    }
}

void *request_new(struct connection *connection, uint64_t id, const struct request_kind *kind,
                  size_t size, struct error *error) {
    struct quotas *quotas = &connection->peer.user->quotas;
    if (connection->loop->is_draining) {
        error_set(error, ERROR_DRAINING, "the daemon is stopping");
        return NULL;
    }
    if (!quota_take(quotas, RESOURCE_JOBS, 1, error))
        return NULL;
    struct request *request = calloc(1, size);
    if (!request) {
        quota_return(quotas, RESOURCE_JOBS, 1);
        (void)FAIL_NO_MEMORY(error);
        return NULL;
    }
    *request = (struct request){.kind = kind, .connection = connection, .id = id};
    struct request_table *table = &connection->requests;
    LIST_INSERT_HEAD(&table->buckets[id % REQUEST_BUCKETS], request, link);
    table->unanswered++;
    table->alive++;
    return request;
}

void request_free(struct request *request) {
    assert(request->is_answered && request->errands == 0);
    request->connection->requests.alive--;
    quota_return(&request->connection->peer.user->quotas, RESOURCE_JOBS, 1);
    free(request);
}

void request_answer(struct request *request, int device, const struct error *error) {
    if (request->is_answered)
        return;
    request->is_answered = true;
    stop_waiting(request);
    LIST_REMOVE(request, link);
    request->connection->requests.unanswered--;
    struct message done = {.op = OP_DONE, .id = request->id, .device = device};
    if (error->code)
        done.error = *error;
    connection_send(request->connection, &done, NULL, 0);
}

void request_give_up(struct request *request, const struct error *error) {
    request_answer(request, PLACE_AUTO, error);
}

static void run_errand(struct errand *errand) {
    struct request_errand *whole = CONTAINER_OF(errand, struct request_errand, errand);
    whole->work(whole);
}

static void on_receipt(struct letter *letter) {
    struct request_errand *errand = CONTAINER_OF(letter, struct request_errand, errand.receipt);
    struct connection *connection = errand->request->connection;
    errand->request->errands--;
    errand->on_return(errand);
    connection_attend(connection);
}

void request_send_errand(struct request *request, struct request_errand *errand) {
    struct connection *connection = request->connection;
    errand->request = request;
    errand->errand = (struct errand){
        .run = run_errand, .mailbox = &connection->loop->mailbox, .receipt.open = on_receipt};
    request->errands++;
    crew_send(errand->crew ? errand->crew : &connection->peer.user->crew, &errand->errand);
}
