/* Memory that the daemon attaches as a region. A buffer keeps its region's id for life, and is
 * attached to a later connection when a job there first needs it. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "client/client.h"
#include "client/report.h"

static gpuchunk_job *make_attach(gpuchunk_buffer *buffer, struct error *error) {
    struct message message = {.op = OP_ATTACH,
                              .id = buffer->region,
                              .memory = buffer->memory,
                              .size = buffer->size,
                              .fds = buffer->fd >= 0};
    memcpy(message.handle, buffer->handle, sizeof message.handle);
    gpuchunk_job *job = request_create(buffer->client, &message, buffer->fd, error);
    if (job)
        job->buffers[USE_INPUT] = buffer;
    return job;
}

bool buffer_is_attached(const gpuchunk_buffer *buffer) {
    return buffer->session == buffer->client->session.number && !buffer->is_attaching;
}

bool buffer_prepare(gpuchunk_buffer *buffer, struct error *error) {
    if (buffer->is_unsafe)
        return FAIL(error, ERROR_BAD_REGION,
                    "a daemon that stopped answering may still write to the buffer: make another");
    if (buffer->session == buffer->client->session.number)
        return true;
    gpuchunk_job *job = make_attach(buffer, error);
    if (!job)
        return false;
    buffer->session = buffer->client->session.number;
    buffer->is_attaching = true;
    job->abandoned = true;
    request_submit(job);
    return true;
}

void buffer_note_answer(gpuchunk_buffer *buffer, const struct error *error) {
    gpuchunk_client *client = buffer->client;
    buffer->session = error ? 0 : client->session.number;
    if (error && buffer == client->ring.buffer)
        ring_forgo(client);
    else if (buffer->is_attaching && error)
        backlog_disappoint(client, buffer, error);
    else if (buffer->is_attaching)
        client->backlog_due = AT_ONCE;
    buffer->is_attaching = false;
}

/* Nobody waits for the reply. If this fails, the region goes with the connection. */
static void detach(const gpuchunk_buffer *buffer) {
    struct message message = {.op = OP_DETACH, .region = buffer->region};
    gpuchunk_job *job = request_create(buffer->client, &message, -1, &(struct error){0});
    if (!job)
        return;
    job->abandoned = true;
    request_submit(job);
}

static void destroy(gpuchunk_buffer *buffer) {
    if (buffer->fd >= 0)
        close(buffer->fd);
    free(buffer);
}

void buffer_release(gpuchunk_buffer *buffer) {
    if (--buffer->holders > 0)
        return;
    if (buffer_is_attached(buffer) && session_takes_requests(buffer->client))
        detach(buffer);
    destroy(buffer);
}

/* Takes over the draft's descriptor. */
static int attach(const gpuchunk_buffer *draft, gpuchunk_buffer **buffer) {
    gpuchunk_buffer *attached = malloc(sizeof *attached);
    if (!attached) {
        if (draft->fd >= 0)
            close(draft->fd);
        return report_no_memory();
    }
    *attached = *draft;
    attached->holders = 1;
    struct error error;
    gpuchunk_job *job = make_attach(attached, &error);
    bool ok = job && request_call(job, &error);
    if (ok) {
        attached->region = job->request.id;
        *buffer = attached;
    } else {
        destroy(attached);
    }
    request_destroy(job);
    return ok ? 0 : report_error(&error);
}

/* The seals promise the daemon that its mapping stays whole. */
static void *map_sealed(int fd, uint64_t size) {
    /* Past this limit, ftruncate would raise SIGXFSZ. */
    struct rlimit file_size;
    if (getrlimit(RLIMIT_FSIZE, &file_size) == 0 && size > file_size.rlim_cur) {
        errno = EFBIG;
        return MAP_FAILED;
    }
    if (fd < 0 || ftruncate(fd, (off_t)size) != 0 ||
        fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) != 0)
        return MAP_FAILED;
    return mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
}

static bool draft_shared(gpuchunk_client *client, uint64_t size, gpuchunk_buffer *draft,
                         struct error *error) {
    *draft = (gpuchunk_buffer){client, .size = size, .memory = MEMORY_SHARED};
    draft->fd = memfd_create("gpuchunk", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    draft->data = map_sealed(draft->fd, size);
    if (draft->data != MAP_FAILED)
        return true;
    error_set(error, ERROR_NO_MEMORY, "cannot make a shared buffer of %" PRIu64 " bytes: %s", size,
              strerror(errno));
    if (draft->fd >= 0)
        close(draft->fd);
    return false;
}

gpuchunk_buffer *buffer_new_unattached(gpuchunk_client *client, uint64_t size) {
    gpuchunk_buffer *buffer = malloc(sizeof *buffer);
    if (!buffer || !draft_shared(client, size, buffer, &(struct error){0})) {
        free(buffer);
        return NULL;
    }
    buffer->region = ++client->last_id;
    buffer->holders = 1;
    return buffer;
}

int gpuchunk_buffer_new(gpuchunk_client *client, uint64_t size, gpuchunk_buffer **buffer) {
    if (!client || !buffer)
        return REPORT_NULL();
    if (size == 0)
        return report_misuse(__func__, "a buffer cannot be empty");
    gpuchunk_buffer draft;
    struct error error;
    if (!draft_shared(client, size, &draft, &error))
        return report_error(&error);
    int status = attach(&draft, buffer);
    if (status < 0)
        munmap(draft.data, size);
    return status;
}

int gpuchunk_buffer_from_cuda_ipc(gpuchunk_client *client, const void *handle, uint64_t size,
                                  gpuchunk_buffer **buffer) {
    if (!client || !handle || !buffer)
        return REPORT_NULL();
    gpuchunk_buffer draft = {client, .size = size, .memory = MEMORY_CUDA_IPC, .fd = -1};
    memcpy(draft.handle, handle, sizeof draft.handle);
    return attach(&draft, buffer);
}

int gpuchunk_buffer_from_cuda_fd(gpuchunk_client *client, int fd, uint64_t size,
                                 gpuchunk_buffer **buffer) {
    if (!client || !buffer)
        return REPORT_NULL();
    gpuchunk_buffer draft = {client, .size = size, .memory = MEMORY_CUDA_FD};
    struct error error;
    return request_copy_descriptor(fd, &draft.fd, &error) ? attach(&draft, buffer)
                                                          : report_error(&error);
}

void *gpuchunk_buffer_data(const gpuchunk_buffer *buffer) {
    return buffer ? buffer->data : NULL;
}

void gpuchunk_buffer_free(gpuchunk_buffer *buffer) {
    if (!buffer)
        return;
    gpuchunk_client *client = buffer->client;
    if (buffer->data)
        munmap(buffer->data, buffer->size);
    if (client_is_inherited(client)) {
        destroy(buffer);
        return;
    }
    client_lock(client);
    buffer_release(buffer);
    client_unlock(client);
}
