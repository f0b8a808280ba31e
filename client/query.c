/* Questions for the daemon: its status, its devices, and its plan for a job. */
#include <stdlib.h>

#include "client/input.h"
#include "client/report.h"
#include "protocol/placement.h"

/* A reply, and the caller's view of it. */
struct answer {
    union {
        gpuchunk_device device;
        gpuchunk_plan plan;
        gpuchunk_status status;
    };
    char placement[PLACEMENT_NAME_SIZE];
    struct message reply;
};

/* Returns one block of at least one answer, or NULL. */
static struct answer *ask(gpuchunk_client *client, const struct message *question, size_t *count,
                          struct error *error) {
    struct answer *answers = NULL;
    gpuchunk_job *job = request_create(client, question, -1, error);
    if (job && request_call(job, error)) {
        const struct message *replies = job->answers.data;
        *count = job->answers.size / sizeof *replies;
        if (*count == 0)
            error_set(error, ERROR_MALFORMED, "the daemon left a question unanswered");
        else if (!(answers = calloc(*count, sizeof *answers)))
            (void)FAIL_NO_MEMORY(error);
        for (size_t i = 0; answers && i < *count; i++) {
            answers[i].reply = replies[i];
            placement_name(replies[i].device, answers[i].placement);
        }
    }
    request_destroy(job);
    return answers;
}

int gpuchunk_status_get(gpuchunk_client *client, gpuchunk_status **status) {
    if (!client || !status)
        return REPORT_NULL();
    struct error error;
    struct answer *answer = ask(client, &(struct message){.op = OP_STATUS}, &(size_t){0}, &error);
    if (!answer)
        return report_error(&error);
    const struct message *reply = &answer->reply;
    answer->status = (gpuchunk_status){
        .release = reply->release,
        .health = reply->health,
        .reason = reply->reason,
        .uptime_ms = reply->uptime_ms,
        .connections = reply->connections,
        .jobs_active = reply->jobs_active,
        .jobs_done = reply->jobs_done,
        .jobs_failed = reply->jobs_failed,
        .input_bytes = reply->input_bytes,
    };
    *status = &answer->status;
    return 0;
}

void gpuchunk_status_free(gpuchunk_status *status) {
    free(status);
}

int gpuchunk_devices_get(gpuchunk_client *client, gpuchunk_device **devices) {
    if (!client || !devices)
        return REPORT_NULL();
    struct error error;
    size_t count;
    struct answer *answers = ask(client, &(struct message){.op = OP_DEVICES}, &count, &error);
    if (!answers)
        return report_error(&error);
    for (size_t i = 0; i < count; i++) {
        const struct message *reply = &answers[i].reply;
        answers[i].device = (gpuchunk_device){
            .next = i + 1 < count ? &answers[i + 1].device : NULL,
            .device = answers[i].placement,
            .name = reply->name,
            .uuid = reply->uuid,
            .capability = reply->capability,
            .valid = reply->valid,
            .reason = reply->reason,
            .total_memory = reply->total_memory,
            .free_memory = reply->free_memory,
            .pool_memory = reply->pool_memory,
            .threads = reply->threads,
        };
    }
    *devices = &answers->device;
    return 0;
}

void gpuchunk_devices_free(gpuchunk_device *devices) {
    free(devices);
}

int gpuchunk_plan_get(gpuchunk_client *client, const gpuchunk_options *options, const char *dtype,
                      uint64_t size, gpuchunk_plan **plan) {
    if (!client || !options || !plan)
        return REPORT_NULL();
    struct error error;
    struct message question;
    if (!options_to_message(options, dtype, &question, &error))
        return report_error(&error);
    question.op = OP_PLAN;
    question.size = size;
    struct answer *answer = ask(client, &question, &(size_t){0}, &error);
    if (!answer)
        return report_error(&error);
    answer->plan = (gpuchunk_plan){
        .device = answer->placement,
        .reason = answer->reply.reason,
        .tile = answer->reply.tile,
        .need = answer->reply.need,
        .pool_memory = answer->reply.pool_memory,
        .pinned_memory = answer->reply.pinned_memory,
    };
    *plan = &answer->plan;
    return 0;
}

void gpuchunk_plan_free(gpuchunk_plan *plan) {
    free(plan);
}
