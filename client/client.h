/* A connection and its requests. One lock guards them all, and is released only to sleep; every
 * function here needs it held, unless it says otherwise. */
#pragma once

#include <pthread.h>
#include <sys/queue.h>
#include <sys/uio.h>

#include "client/collector.h"
#include "client/dial.h"
#include "client/gpuchunk.h"
#include "client/notifier.h"
#include "protocol/message.h"

enum {
    FOREVER = -1,
    ID_BUCKETS = 256,
    INBOX_SIZE = 32 << 10,
};

struct gpuchunk_options {
    struct message request;
    const gpuchunk_buffer *output;
};

struct gpuchunk_buffer {
    gpuchunk_client *client;
    uint64_t region, size;
    void *data;
};

/* What a request has yet to send. */
struct upload {
    int fd;                   /* owned, or -1 */
    struct iovec tables[2];   /* a batch's sizes and offsets */
    struct iovec flags, data; /* in this order */
    bool begun;               /* its first frame has left the queue */
    bool streaming;           /* the caller may add to it */
    bool cancelled;
};

/* A request of any op. Callers see only those that gpuchunk_job_start makes. */
struct gpuchunk_job {
    gpuchunk_client *client;
    void *context;
    LIST_ENTRY(gpuchunk_job) id_link;
    TAILQ_ENTRY(gpuchunk_job) outbox_link, news_link;
    bool in_outbox, in_news;
    bool is_public;
    bool abandoned; /* nobody holds it, so it is freed when it ends */
    bool done;

    struct message request;
    struct upload upload;
    struct array packed_offsets; /* for a batch in a buffer that came with none */

    struct collector collector;
    struct array answers; /* struct message: `device` and `planned` frames */
    int device;
    struct error error;
};

TAILQ_HEAD(job_queue, gpuchunk_job);

/* Requests take turns, a frame each, so that a large upload does not hold up a small one. */
struct outbox {
    struct job_queue queue;
    /* The frame on its way out. */
    gpuchunk_job *job;
    uint8_t header[MESSAGE_ENCODED_LIMIT];
    struct iovec parts[5]; /* what is left of the header, the two tables, the flags and the data */
    uint64_t unsent;       /* the parts, and then zeros in place of a payload that was withdrawn */
    int fd;
};

struct inbox {
    /* The piece on its way in. Its payload goes to `head`, and then to the job's cuts. */
    gpuchunk_job *job;
    struct message piece;
    struct array head;
    uint64_t head_left, cuts_left;
    /* Bytes that have been read, and are not yet a whole header. */
    size_t size;
    uint8_t bytes[INBOX_SIZE];
};

struct gpuchunk_client {
    struct link link;
    pthread_mutex_t lock;
    /* One waiting thread sleeps on the socket and works for all. The rest sleep on `changed`. */
    bool has_leader;
    int leader_alarm; /* an eventfd */
    pthread_cond_t changed;

    bool greeted;
    struct error error; /* once set, the connection is dead */
    uint64_t last_id;
    LIST_HEAD(, gpuchunk_job) unfinished[ID_BUCKETS];
    struct job_queue news;
    struct notifier notifier;
    struct outbox outbox;
    struct inbox inbox;
};

/* client.c */
void client_lock(gpuchunk_client *client);
void client_unlock(gpuchunk_client *client);
/* Ends the connection and every request. */
void client_fail(gpuchunk_client *client, const struct error *error);

/* wait.c */
/* Moves data until the condition holds, the time is up or the connection dies. */
void client_wait(gpuchunk_client *client, bool (*holds)(const void *subject), const void *subject,
                 int timeout_ms);
/* Sleeps in one brief read, which saves the poll when a reply is about to come. */
void client_expect_reply(gpuchunk_client *client);
/* Has every waiting thread look again. */
void client_wake(gpuchunk_client *client);

/* request.c */
/* These two need no lock. If the message has `fds`, a duplicate of `fd` goes with it. */
gpuchunk_job *request_create(gpuchunk_client *client, const struct message *message, int fd,
                             struct error *error);
void request_destroy(gpuchunk_job *job);
bool request_submit(gpuchunk_job *job, struct error *error);
/* Takes the lock, submits the request and waits for its end. The caller still frees it. */
bool request_call(gpuchunk_job *job, struct error *error);
gpuchunk_job *request_lookup(gpuchunk_client *client, uint64_t id);
void request_announce(gpuchunk_job *job);
void request_clear_news(gpuchunk_job *job);
/* `error` is NULL for success. Frees the request if it is abandoned. */
void request_end(gpuchunk_job *job, const struct error *error);

/* outbox.c */
bool outbox_is_empty(const struct outbox *outbox);
bool outbox_holds(const gpuchunk_job *job);
/* Queues the job's upload, and sends what the socket takes now. */
void outbox_queue(gpuchunk_job *job);
/* If a frame of the job is on its way out, zeros complete it. The job must be doomed already. */
void outbox_release_memory(gpuchunk_job *job);
/* The same, and the job sends nothing more. */
void outbox_withdraw(gpuchunk_job *job);
void outbox_send_hello(gpuchunk_client *client);
void outbox_send(gpuchunk_client *client);
void outbox_drop_frame(struct outbox *outbox);

/* inbox.c */
/* Reads once without blocking, and acts on what came. Not while another thread leads. */
void inbox_read(gpuchunk_client *client);
/* Acts on the outcome of a read: a number of bytes, or a negative errno value. */
void inbox_accept(gpuchunk_client *client, ssize_t outcome);
