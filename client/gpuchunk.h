/* libgpuchunk: cuts sequences into chunks through a gpuchunkd daemon.
 *
 * Errors. A function that returns int returns a negative errno value on failure, leaves its outputs
 * untouched, and records the cause for gpuchunk_last_error(). Destructors accept NULL.
 *
 * Threads. Any number of threads may use a client, its buffers and its jobs at once, and share
 * options that none of them changes. Nothing may be freed while another thread uses it. A client
 * belongs to the process that opened it: after fork(), the child opens its own. It may cancel, free
 * and close what it inherited, which leaves the parent's connection as it is. Other uses fail.
 *
 * Retries. A client outlives its connection. If that is lost, or the daemon is silent, draining or
 * has lost a GPU, the library connects again, attaches its buffers again and resends each call that
 * it can. It cannot once the caller has been handed cuts or told GPUCHUNK_READY, once a stream has
 * sent bytes, or once GPUCHUNK_SENT has given memory back. Such a job fails with a retryable error.
 *
 * The library leaves no thread running, so data moves only while some thread is inside one of its
 * calls. It prints nothing and raises no signal. Structures that it allocates may grow at their
 * end. */
#ifndef GPUCHUNK_H
#define GPUCHUNK_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef struct gpuchunk_client gpuchunk_client;
typedef struct gpuchunk_options gpuchunk_options;
typedef struct gpuchunk_buffer gpuchunk_buffer;
typedef struct gpuchunk_job gpuchunk_job;

const char *gpuchunk_version(void);

/* ---- Errors ---- */

typedef struct gpuchunk_error {
    const char *code; /* stable, such as "bad_parameter"; the protocol's page lists them */
    int number;       /* the positive errno value for that code */
    bool retryable;   /* the same call may succeed later */
    char message[256];
} gpuchunk_error;

/* The calling thread's latest failure. The next one overwrites it. */
const gpuchunk_error *gpuchunk_last_error(void);

/* ---- Clients ---- */

/* Connects to "unix:PATH" or "tcp:HOST:PORT". With NULL it takes $GPUCHUNK_ADDRESS, then
 * gpuchunk/gpuchunk.sock under $XDG_RUNTIME_DIR, then under /run. If no daemon listens there, it
 * starts a private one, as a child process that lives until the client is closed. */
int gpuchunk_client_open(const char *address, gpuchunk_client **client);

enum {
    GPUCHUNK_NO_RETRIES = -1
};

/* A field that is zero has its default. */
typedef struct gpuchunk_client_settings {
    const char *address; /* as for gpuchunk_client_open() */

    /* The daemon's key, which makes a TCP connection use TLS; a Unix socket ignores it. The default
     * is $GPUCHUNK_KEY_FILE, and "" is no key. */
    const char *key_file;

    /* How long the daemon may be silent while it owes an answer: 30 s by default, and at least
     * 100 ms. A healthy one is never silent, however long a job takes. */
    uint32_t timeout_ms;

    /* How many times a call is sent again after a retryable failure: 8 by default, over about 7 s,
     * or GPUCHUNK_NO_RETRIES. A call's second time-out ends it, whatever this says. */
    int32_t retries;

    uint64_t reserved[5];
} gpuchunk_client_settings;

int gpuchunk_client_open_with(const gpuchunk_client_settings *settings, gpuchunk_client **client);

/* Writes a new random key to a file that does not exist yet, readable only by its owner. */
int gpuchunk_key_generate(const char *path);

/* Free the client's jobs and buffers first. Results outlive it. It waits for a private daemon to
 * exit, and kills one that outlasts the time-out. */
void gpuchunk_client_close(gpuchunk_client *client);

/* Whether the daemon is on a Unix socket, which files and buffers need. */
bool gpuchunk_client_is_local(const gpuchunk_client *client);

/* ---- Buffers: memory that the daemon attaches once and reads in place ---- */

/* Allocates zeroed host memory that is shared with the daemon. It keeps a descriptor open. */
int gpuchunk_buffer_new(gpuchunk_client *client, uint64_t size, gpuchunk_buffer **buffer);

/* Attach the first `size` bytes of an allocation on a GPU, given its 64-byte cudaIpcMemHandle_t, or
 * all of it, given a descriptor from cuMemExportToShareableHandle(), which stays the caller's. Work
 * that fills the memory must have finished before a job starts. */
int gpuchunk_buffer_from_cuda_ipc(gpuchunk_client *client, const void *handle, uint64_t size,
                                  gpuchunk_buffer **buffer);
int gpuchunk_buffer_from_cuda_fd(gpuchunk_client *client, int fd, uint64_t size,
                                 gpuchunk_buffer **buffer);

/* NULL for device memory. */
void *gpuchunk_buffer_data(const gpuchunk_buffer *buffer);

/* Jobs that read the buffer still finish. Cuts that were delivered into it go with it. */
void gpuchunk_buffer_free(gpuchunk_buffer *buffer);

/* ---- Options: a method and how to run it. A job copies them when it starts. ---- */

typedef enum gpuchunk_cuts {
    GPUCHUNK_CUTS_ENDS,   /* where each chunk ends; the default */
    GPUCHUNK_CUTS_BITMAP, /* a bit per element, which is smaller when cuts are dense */
    GPUCHUNK_CUTS_COUNT   /* only how many */
} gpuchunk_cuts;

/* Starts from the defaults of a method, such as "window". */
int gpuchunk_options_new(const char *method, gpuchunk_options **options);
void gpuchunk_options_free(gpuchunk_options *options);

/* Set one of the method's parameters. A flag, such as "stats", is the integer 0 or 1. `text` is a
 * value as the command line takes it, such as "sha256" for "digest", or "true" for a flag. */
int gpuchunk_options_set_integer(gpuchunk_options *options, const char *name, uint64_t value);
int gpuchunk_options_set_real(gpuchunk_options *options, const char *name, double value);
int gpuchunk_options_set_text(gpuchunk_options *options, const char *name, const char *text);

/* "auto" (the default), "gpu", "cpu", or one GPU as "0" or "gpu:0". */
int gpuchunk_options_set_device(gpuchunk_options *options, const char *device);

/* A job fails if it has not finished this long after it reaches the daemon. If it waits for a
 * connection or is sent again, the time counts from its start. While a daemon has the job and is
 * silent, only the client's time-out ends the wait. 0 is no limit. */
int gpuchunk_options_set_deadline(gpuchunk_options *options, uint64_t milliseconds);

int gpuchunk_options_set_cuts(gpuchunk_options *options, gpuchunk_cuts cuts);

/* Has the daemon write the cuts into a shared buffer, from its first byte, and with ends each
 * chunk's columns too; results then point into it. It serves one job at a time, and fails a job
 * that it is too small for. After a time-out during such a job, the buffer is refused from then on,
 * as the silent daemon may yet write to it. NULL undoes this, which freeing the buffer does not. */
int gpuchunk_options_set_output(gpuchunk_options *options, gpuchunk_buffer *buffer);

/* ---- Inputs ---- */

typedef enum gpuchunk_source {
    GPUCHUNK_MEMORY, /* sent from `data`, which must stay unchanged until GPUCHUNK_SENT */
    GPUCHUNK_BUFFER, /* read from `buffer`, which must stay unchanged until GPUCHUNK_DONE */
    GPUCHUNK_FILE,   /* read from the regular file `fd`, which may be closed once the job starts */
    GPUCHUNK_STREAM  /* written later; `size` is 0, or else exactly what will be written */
} gpuchunk_source;

/* Fields that are not used must be zero. Sizes and offsets are in bytes. */
typedef struct gpuchunk_input {
    /* i8 u8 i16 u16 i32 u32 i64 u64 f16 bf16 f32 f64, little-endian. NULL for a method of bytes. */
    const char *dtype;
    gpuchunk_source source;
    int fd;
    const void *data;
    gpuchunk_buffer *buffer;
    uint64_t offset, size; /* the range of the memory, buffer or file */

    /* `sizes` makes the job a batch of 1 to 1,048,576 items, each chunked by itself, and replaces
     * `size`. The items follow one another from `offset`; in a buffer, `offsets` may instead place
     * each anywhere past `offset`. Both tables must stay unchanged until GPUCHUNK_SENT. */
    uint64_t items;
    const uint64_t *sizes, *offsets;

    /* For "budget", a second input: a byte for each weight, 1 if it is active and else 0, item
     * after item. Either pointer turns the parameter "active" on. The flags come first and whole,
     * also for a stream: from memory that stays unchanged until GPUCHUNK_SENT, or from a buffer,
     * which must be on a GPU if and only if the input is. */
    const void *active;
    gpuchunk_buffer *active_buffer;
    uint64_t active_offset, active_size;

    uint64_t reserved[3];
} gpuchunk_input;

/* ---- Results ---- */

typedef enum gpuchunk_column_type {
    GPUCHUNK_COLUMN_U64,
    GPUCHUNK_COLUMN_F64,     /* NaN stands for no value */
    GPUCHUNK_COLUMN_DIGEST,  /* bytes */
    GPUCHUNK_COLUMN_XET_HASH /* bytes, which Xet spells as little-endian 64-bit words */
} gpuchunk_column_type;

/* What a method says beyond the cuts, such as "mean", "digest" or "file_hash". */
typedef struct gpuchunk_column {
    const struct gpuchunk_column *next;
    const char *name;
    gpuchunk_column_type type;
    /* There is an entry for each of the result's items, or else for each of its chunks, in their
     * order. That of an item with `more` to come is void. */
    bool per_item;
    uint64_t entries, entry_size; /* with GPUCHUNK_CUTS_COUNT, chunks have no entries */
    const void *data;             /* may be NULL when empty */
} gpuchunk_column;

/* The chunks of a job, or with gpuchunk_job_take() of one stretch of it. A job that is not a batch
 * has one item. Chunks are [start, end): each starts where the one before it ends, the first at 0.
 */
typedef struct gpuchunk_result {
    uint64_t count;  /* chunks that end here, in all items */
    uint64_t length; /* elements covered, in all items */

    /* The cuts, item after item, in the form asked for; the other is NULL, as either may be when
     * empty. An end is counted from the start of its item. In a bitmap, each item is padded to
     * whole words, and bit k, lowest first, is set if the k-th element covered ends a chunk. */
    const uint64_t *ends, *bitmap;

    uint64_t items;                   /* how many are covered, wholly or in part */
    const uint64_t *counts, *lengths; /* `count` and `length` for each of them */
    uint64_t item, start;             /* the stretch begins at this element of this item */
    uint64_t failed;                  /* items of a batch found to have failed */

    bool last;          /* the job has succeeded, and nothing follows */
    const char *device; /* once `last`: "cpu" or "gpu:N", where the job ran */

    bool more;                      /* the last item covered goes on in the next stretch */
    const gpuchunk_column *columns; /* a list, the same in each of a job's results */
} gpuchunk_result;

/* The column of that name, or NULL. */
const gpuchunk_column *gpuchunk_result_column(const gpuchunk_result *result, const char *name);

/* Spells a digest or a hash as its own tools do, in 2 * `entry_size` hex digits and a NUL. */
int gpuchunk_column_hex(const gpuchunk_column *column, uint64_t entry, char *text, uint64_t size);

/* Why the batch's item of that number failed, or NULL. Whatever chunks it has are void, but keep
 * their place among the cuts. Of a job's stretches, any one may be the one that reports it. */
const gpuchunk_error *gpuchunk_result_item_error(const gpuchunk_result *result, uint64_t item);

void gpuchunk_result_free(gpuchunk_result *result);

/* ---- The blocking call ---- */

/* Runs a job on any input but a stream. Unlike a started job, it also retries after "busy". */
int gpuchunk_run(gpuchunk_client *client, const gpuchunk_options *options,
                 const gpuchunk_input *input, gpuchunk_result **result);

/* ---- Jobs: pipelines, streams, cancellation, and results in bounded memory ---- */

/* A job's state is a set of these. */
enum {
    GPUCHUNK_SENT = 1,  /* the library holds on to none of the caller's memory */
    GPUCHUNK_READY = 2, /* gpuchunk_job_take() would not block */
    GPUCHUNK_DONE = 4   /* the job has succeeded or failed; implies the other two */
};

/* Starts a job without blocking. `context` is the caller's own. */
int gpuchunk_job_start(gpuchunk_client *client, const gpuchunk_options *options,
                       const gpuchunk_input *input, void *context, gpuchunk_job **job);
void *gpuchunk_job_context(const gpuchunk_job *job);

/* Waits until the job's state has one of `states`, or for `timeout_ms` unless that is negative.
 * Returns the state. GPUCHUNK_SENT and GPUCHUNK_READY can rule out sending the job again, and are
 * then left out unless they are among `states`. */
int gpuchunk_job_wait(gpuchunk_job *job, int states, int timeout_ms);

/* Add bytes to a stream, split anywhere. write blocks until they are sent. send does not block:
 * the job must be GPUCHUNK_SENT, and the bytes must stay unchanged until it is so again. */
int gpuchunk_job_write(gpuchunk_job *job, const void *data, uint64_t size);
int gpuchunk_job_send(gpuchunk_job *job, const void *data, uint64_t size);

/* Ends a stream's input, without blocking. */
int gpuchunk_job_close(gpuchunk_job *job);

/* Hands over the cuts that have arrived since the last take, waiting if there are none. They are
 * final, but only a result that is `last` says that the job has succeeded. Memory stays bounded
 * while the caller takes from each of the client's jobs as it becomes ready. */
int gpuchunk_job_take(gpuchunk_job *job, gpuchunk_result **result);

/* Ends the input if it is a stream, waits for the job, and hands over all cuts not yet taken. */
int gpuchunk_job_finish(gpuchunk_job *job, gpuchunk_result **result);

/* Makes the job fail with -ECANCELED, unless it ends first. Does not block. */
int gpuchunk_job_cancel(gpuchunk_job *job);

/* Cancels the job if it is not done, and lets go of the caller's memory at once. The daemon may go
 * on writing to an output buffer: to reuse one, cancel and wait for GPUCHUNK_DONE first. */
void gpuchunk_job_free(gpuchunk_job *job);

/* Moves data until a started job has news: cuts, its end, or for an open stream that it is sent.
 * Returns 1 and that job, or 0 after `timeout_ms` unless that is negative. */
int gpuchunk_client_next(gpuchunk_client *client, int timeout_ms, gpuchunk_job **job);

/* A descriptor for the caller's own loop, readable whenever gpuchunk_client_next() has work to do.
 * That includes time-outs and retries. It is level-triggered, and the same for the client's life.
 * Do not read or close it. */
int gpuchunk_client_fd(gpuchunk_client *client);

/* ---- Questions for the daemon ---- */

/* Counts are of all clients, since the daemon started. */
typedef struct gpuchunk_status {
    const char *release; /* the daemon's version */
    const char *health;  /* "ok", "degraded", "draining", "stuck" or "failed" */
    const char *reason;  /* why it is not "ok", or empty */
    uint64_t uptime_ms, connections;
    uint64_t jobs_active, jobs_done, jobs_failed, input_bytes;
} gpuchunk_status;

int gpuchunk_status_get(gpuchunk_client *client, gpuchunk_status **status);
void gpuchunk_status_free(gpuchunk_status *status);

/* Strings that are not known are empty, and numbers 0. Memory is in bytes. */
typedef struct gpuchunk_device {
    struct gpuchunk_device *next;
    const char *device; /* "gpu:N" or "cpu" */
    const char *name, *uuid, *capability;
    bool valid;
    const char *reason; /* why it is not valid, or for the CPU why there is no GPU */
    uint64_t total_memory, free_memory, pool_memory, threads;
} gpuchunk_device;

/* Lists each GPU and the CPU. */
int gpuchunk_devices_get(gpuchunk_client *client, gpuchunk_device **devices);
void gpuchunk_devices_free(gpuchunk_device *devices);

typedef struct gpuchunk_plan {
    const char *device, *reason;         /* where the job would run, and why */
    uint64_t tile;                       /* elements */
    uint64_t need;                       /* the least device memory that it runs in */
    uint64_t pool_memory, pinned_memory; /* what the device's pools take */
} gpuchunk_plan;

/* Plans a job on `size` bytes without running it. */
int gpuchunk_plan_get(gpuchunk_client *client, const gpuchunk_options *options, const char *dtype,
                      uint64_t size, gpuchunk_plan **plan);
void gpuchunk_plan_free(gpuchunk_plan *plan);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
