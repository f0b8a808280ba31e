/* Memory that the daemon attaches as a region. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "client/client.h"
#include "client/report.h"

static int attach(gpuchunk_client *client, const struct message *message, int fd, void *data,
                  gpuchunk_buffer **buffer) {
    gpuchunk_buffer *attached = malloc(sizeof *attached);
    if (!attached)
        return report_no_memory();
    struct error error;
    gpuchunk_job *job = request_create(client, message, fd, &error);
    bool ok = job && request_call(job, &error);
    if (ok) {
        *attached = (gpuchunk_buffer){client, job->request.id, message->size, data};
        *buffer = attached;
    } else {
        free(attached);
    }
    request_destroy(job);
    return ok ? 0 : report_error(&error);
}

/* The seals promise the daemon that its mapping stays whole. */
static void *map_sealed(int fd, uint64_t size) {
    if (fd < 0 || ftruncate(fd, (off_t)size) != 0 ||
        fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) != 0)
        return MAP_FAILED;
    return mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
}

int gpuchunk_buffer_new(gpuchunk_client *client, uint64_t size, gpuchunk_buffer **buffer) {
    if (!client || !buffer)
        return REPORT_NULL();
    if (size == 0)
        return report_misuse(__func__, "a buffer cannot be empty");
    int fd = memfd_create("gpuchunk", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    void *data = map_sealed(fd, size);
    int status;
    if (data == MAP_FAILED) {
        struct error error;
        error_set(&error, ERROR_NO_MEMORY, "cannot make a shared buffer of %" PRIu64 " bytes: %s",
                  size, strerror(errno));
        status = report_error(&error);
    } else {
        struct message message = {.op = OP_ATTACH, .memory = MEMORY_SHARED, .size = size, .fds = 1};
        status = attach(client, &message, fd, data, buffer);
        if (status < 0)
            munmap(data, size);
    }
    if (fd >= 0)
        close(fd);
    return status;
}

int gpuchunk_buffer_from_cuda_ipc(gpuchunk_client *client, const void *handle, uint64_t size,
                                  gpuchunk_buffer **buffer) {
    if (!client || !handle || !buffer)
        return REPORT_NULL();
    struct message message = {.op = OP_ATTACH, .memory = MEMORY_CUDA_IPC, .size = size};
    memcpy(message.handle, handle, sizeof message.handle);
    return attach(client, &message, -1, NULL, buffer);
}

int gpuchunk_buffer_from_cuda_fd(gpuchunk_client *client, int fd, uint64_t size,
                                 gpuchunk_buffer **buffer) {
    if (!client || !buffer)
        return REPORT_NULL();
    struct message message = {.op = OP_ATTACH, .memory = MEMORY_CUDA_FD, .size = size, .fds = 1};
    return attach(client, &message, fd, NULL, buffer);
}

void *gpuchunk_buffer_data(const gpuchunk_buffer *buffer) {
    return buffer ? buffer->data : NULL;
}

/* Nobody waits for the reply. If this fails, the region goes with the connection. */
static void detach(gpuchunk_client *client, uint64_t region) {
    struct error error;
    gpuchunk_job *job =
        request_create(client, &(struct message){.op = OP_DETACH, .region = region}, -1, &error);
    if (!job)
        return;
    job->abandoned = true;
    client_lock(client);
    if (!request_submit(job, &error))
        request_destroy(job);
    client_unlock(client);
}

void gpuchunk_buffer_free(gpuchunk_buffer *buffer) {
    if (!buffer)
        return;
    detach(buffer->client, buffer->region);
    if (buffer->data)
        munmap(buffer->data, buffer->size);
    free(buffer);
}
