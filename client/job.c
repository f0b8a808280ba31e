/* The public calls that run jobs. */
#include <poll.h>

#include "client/input.h"
#include "client/report.h"
#include "client/result.h"
#include "protocol/placement.h"

static int hand_over(gpuchunk_job *job, gpuchunk_result **result) {
    if (job->error.code)
        return report_error(&job->error);
    char device[PLACEMENT_NAME_SIZE];
    if (job->done)
        placement_name(job->device, device);
    gpuchunk_result *taken = result_take(&job->collector, job->done ? device : NULL);
    if (!taken)
        return report_no_memory();
    job->is_committed = true;
    *result = taken;
    return 0;
}

int gpuchunk_run(gpuchunk_client *client, const gpuchunk_options *options,
                 const gpuchunk_input *input, gpuchunk_result **result) {
    if (!client || !options || !input || !result)
        return REPORT_NULL();
    if (input->source == GPUCHUNK_STREAM)
        return report_misuse(__func__, "a stream needs gpuchunk_job_start");
    struct error error;
    gpuchunk_job *job = input_to_request(client, options, input, &error);
    int status = job && request_call(job, &error) ? hand_over(job, result) : report_error(&error);
    request_destroy(job);
    return status;
}

int gpuchunk_job_start(gpuchunk_client *client, const gpuchunk_options *options,
                       const gpuchunk_input *input, void *context, gpuchunk_job **job) {
    if (!client || !options || !input || !job)
        return REPORT_NULL();
    struct error error;
    gpuchunk_job *started = input_to_request(client, options, input, &error);
    if (!started)
        return report_error(&error);
    started->context = context;
    started->is_public = true;
    client_lock(client);
    request_submit(started);
    *job = started; /* before another thread can get it from gpuchunk_client_next */
    client_unlock(client);
    return 0;
}

void *gpuchunk_job_context(const gpuchunk_job *job) {
    return job ? job->context : NULL;
}

static int state_of(const gpuchunk_job *job) {
    if (job->done)
        return GPUCHUNK_SENT | GPUCHUNK_READY | GPUCHUNK_DONE;
    return (outbox_needs_memory(job) ? 0 : GPUCHUNK_SENT) |
           (collector_has_news(&job->collector) ? GPUCHUNK_READY : 0);
}

struct wish {
    const gpuchunk_job *job;
    int states;
};

static bool is_granted(const void *subject) {
    const struct wish *wish = subject;
    return state_of(wish->job) & (wish->states | GPUCHUNK_DONE);
}

static void wait_for(gpuchunk_job *job, int states, int timeout_ms) {
    client_wait(job->client, is_granted, &(struct wish){job, states}, timeout_ms);
}

/* Sending the job again would break what these states promise. */
static int states_that_commit(const gpuchunk_job *job) {
    return GPUCHUNK_READY | (upload_is_empty(&job->whole_upload) ? 0 : GPUCHUNK_SENT);
}

/* So a caller is told of those only if it asks. */
static int tell_state(gpuchunk_job *job, int asked) {
    int state = state_of(job);
    if (job->done || job->is_committed)
        return state;
    int binding = state & states_that_commit(job);
    job->is_committed = binding & asked;
    return job->is_committed ? state : state & ~binding;
}

int gpuchunk_job_wait(gpuchunk_job *job, int states, int timeout_ms) {
    if (!job)
        return REPORT_NULL();
    if (client_is_inherited(job->client))
        return report_error(&client_inherited);
    client_lock(job->client);
    wait_for(job, states, timeout_ms);
    int state = tell_state(job, states);
    client_unlock(job->client);
    return state;
}

static int add_to_stream(gpuchunk_job *job, const void *data, uint64_t size, const char *caller) {
    /* A writer that never has to wait would otherwise never learn that its job has failed. */
    if (!job->client->has_leader)
        session_serve(job->client, job->client->link.state == LINK_UP ? POLLIN : 0);
    if (job->error.code)
        return report_error(&job->error);
    if (!job->streaming || job->done)
        return report_misuse(caller, "the job is not an open stream");
    if (job->cancelled || size == 0)
        return 0;
    if (outbox_needs_memory(job))
        return report_misuse(caller, "the stream's earlier bytes are not yet sent");
    job->upload.data = (struct iovec){(void *)data, size};
    outbox_queue(job);
    return 0;
}

int gpuchunk_job_send(gpuchunk_job *job, const void *data, uint64_t size) {
    if (!job || (!data && size > 0))
        return REPORT_NULL();
    if (client_is_inherited(job->client))
        return report_error(&client_inherited);
    client_lock(job->client);
    int status = add_to_stream(job, data, size, __func__);
    client_unlock(job->client);
    return status;
}

int gpuchunk_job_write(gpuchunk_job *job, const void *data, uint64_t size) {
    if (!job || (!data && size > 0))
        return REPORT_NULL();
    if (client_is_inherited(job->client))
        return report_error(&client_inherited);
    client_lock(job->client);
    wait_for(job, GPUCHUNK_SENT, FOREVER);
    int status = add_to_stream(job, data, size, __func__);
    wait_for(job, GPUCHUNK_SENT, FOREVER);
    if (job->error.code)
        status = report_error(&job->error);
    client_unlock(job->client);
    return status;
}

int gpuchunk_job_close(gpuchunk_job *job) {
    if (!job)
        return REPORT_NULL();
    if (client_is_inherited(job->client))
        return report_error(&client_inherited);
    client_lock(job->client);
    bool was_open = job->streaming && !job->cancelled && !job->done;
    job->streaming = false;
    if (was_open)
        outbox_queue(job);
    client_unlock(job->client);
    return 0;
}

static int take_when(gpuchunk_job *job, int state, gpuchunk_result **result) {
    if (client_is_inherited(job->client))
        return report_error(&client_inherited);
    client_lock(job->client);
    wait_for(job, state, FOREVER);
    int status = hand_over(job, result);
    client_unlock(job->client);
    return status;
}

int gpuchunk_job_take(gpuchunk_job *job, gpuchunk_result **result) {
    return job && result ? take_when(job, GPUCHUNK_READY, result) : REPORT_NULL();
}

int gpuchunk_job_finish(gpuchunk_job *job, gpuchunk_result **result) {
    if (!job || !result)
        return REPORT_NULL();
    (void)gpuchunk_job_close(job);
    return take_when(job, GPUCHUNK_DONE, result);
}

static void cancel(gpuchunk_job *job) {
    if (job->done || job->cancelled)
        return;
    job->cancelled = true;
    if (job->begun)
        outbox_queue(job);
    else
        request_end(job, &request_cancelled);
}

int gpuchunk_job_cancel(gpuchunk_job *job) {
    if (!job)
        return REPORT_NULL();
    if (client_is_inherited(job->client))
        return 0;
    client_lock(job->client);
    cancel(job);
    client_unlock(job->client);
    return 0;
}

void gpuchunk_job_free(gpuchunk_job *job) {
    if (!job || client_is_inherited(job->client))
        return;
    gpuchunk_client *client = job->client;
    client_lock(client);
    cancel(job);
    request_clear_news(job);
    outbox_release_memory(job);
    if (job->done)
        request_destroy(job);
    else
        job->abandoned = true;
    client_unlock(client);
}
