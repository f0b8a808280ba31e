/* A client, its connection and its requests. One lock guards them all, and is released only to
 * sleep; every function here needs it held, unless it says otherwise.
 *
 * A request that has not ended is either in the backlog, where it waits for a connection, a buffer
 * or a retry, or in flight on the current connection. */
#pragma once

#include <pthread.h>
#include <sys/queue.h>
#include <sys/uio.h>

#include "client/clock.h"
#include "client/collector.h"
#include "client/gpuchunk.h"
#include "client/link.h"
#include "client/notifier.h"
#include "protocol/message.h"

enum {
    FOREVER = -1,
    ID_BUCKETS = 256,
    INBOX_SIZE = 32 << 10,
};

struct gpuchunk_options {
    struct message request;
    gpuchunk_buffer *output;
};

struct gpuchunk_buffer {
    gpuchunk_client *client;
    uint64_t region, size;
    void *data;

    /* What attaches it, to each connection that has a job for it. */
    enum memory_kind memory;
    uint8_t handle[CUDA_IPC_HANDLE_BYTES];
    int fd; /* owned, or -1 */

    uint64_t session; /* the one that it is attached in */
    bool is_attaching;
    bool is_unsafe;   /* a daemon that was given up on may still write to it */
    uint64_t holders; /* its owner, and requests that have not ended */
};

enum buffer_use {
    USE_INPUT, /* or what an `attach` attaches */
    USE_FLAGS,
    USE_OUTPUT,
    USE_RING,
    USE_LIMIT
};

/* What a request has yet to send. */
struct upload {
    struct iovec tables[2];   /* a batch's sizes and offsets */
    struct iovec flags, data; /* in this order */
};

/* A request of any op. Callers see only those that gpuchunk_job_start makes. */
struct gpuchunk_job {
    gpuchunk_client *client;
    void *context;
    LIST_ENTRY(gpuchunk_job) id_link;
    TAILQ_ENTRY(gpuchunk_job) backlog_link, outbox_link, news_link;
    bool in_backlog, in_flight, in_outbox, in_news;
    bool is_public;
    bool abandoned; /* nobody holds it, so it is freed when it ends */
    bool begun;     /* its first frame has left the queue */
    bool streaming; /* the caller may add to it */
    bool cancelled;
    bool done;

    struct message request;
    int fd; /* owned, or -1 */
    gpuchunk_buffer *buffers[USE_LIMIT];
    struct upload upload;
    struct array packed_offsets; /* for a batch in a buffer that came with none */

    struct upload whole_upload; /* as it was when the first frame began */
    uint64_t filled;            /* fetches that are served, and not yet reported */
    bool is_stream;
    bool is_committed; /* to this try: its input is gone, or the caller has been told of its cuts */
    bool has_timed_out, has_lost_device;
    int retries;
    uint64_t not_before, expiry;

    struct collector collector;
    struct array answers; /* struct message: `device`, `planned` and `report` frames */
    int device;
    struct error error;
};

TAILQ_HEAD(job_queue, gpuchunk_job);

/* Requests take turns, a frame each, so that a large upload does not hold up a small one. */
struct outbox {
    struct job_queue queue;
    uint64_t payload_limit; /* the daemon's */
    /* The frame on its way out. */
    gpuchunk_job *job;
    bool has_payload;
    uint8_t header[MESSAGE_ENCODED_LIMIT];
    struct iovec parts[5]; /* what is left of the header, the two tables, the flags and the data */
    uint64_t unsent;       /* the parts, and then zeros in place of a payload that was withdrawn */
    const gpuchunk_job *fd_owner; /* whose descriptor goes with its first byte */
};

struct inbox {
    /* The piece on its way in. Its payload goes to `head`, and then to the job's cuts. */
    gpuchunk_job *job;
    struct message piece;
    struct array head;
    uint64_t head_left, cuts_left;
    bool has_farewell; /* the daemon has said why it closes the connection */
    /* Bytes that have been read, and are not yet a whole header. */
    size_t size;
    uint8_t bytes[INBOX_SIZE];
};

/* Shared memory that carries one job's input at a time, in blocks that the daemon fetches. */
struct ring {
    gpuchunk_buffer *buffer; /* once it has repaid itself */
    uint64_t forgone;        /* bytes that it could have carried until then */
    gpuchunk_job *job;
    struct array fetches; /* struct copy: asked for, and not yet served */
    uint64_t asked_to;    /* where the job's latest fetch ends */
};

/* The life of one connection. */
struct session {
    uint64_t number; /* from 1 */
    bool is_greeted;
    bool is_draining; /* the daemon takes no new requests */
    uint64_t requests;
    uint64_t quiet_since;
};

struct gpuchunk_client {
    uint32_t timeout_ms;
    int retry_limit;
    unsigned forks; /* how many lay behind the process that opened it */

    pthread_mutex_t lock;
    /* One waiting thread sleeps on the socket and works for all. The rest sleep on `changed`. While
     * there is a leader, only it may read, dial or hang up. */
    bool has_leader;
    uint64_t leader_wakes_at;
    int leader_alarm; /* an eventfd */
    pthread_cond_t changed;

    struct link link;
    struct session session;
    uint64_t last_id;
    LIST_HEAD(, gpuchunk_job) in_flight[ID_BUCKETS];
    struct job_queue backlog, news;
    uint64_t backlog_due;
    struct notifier notifier;
    struct ring ring;
    struct outbox outbox;
    struct inbox inbox;
};

/* client.c */
void client_lock(gpuchunk_client *client);
/* Tells the leader and the caller's loop when work is due. Needed whenever the lock is let go. */
void client_set_alarms(gpuchunk_client *client);
void client_unlock(gpuchunk_client *client);
/* Whether this process is a fork of the client's own. It then shares the client's descriptors, and
 * must touch neither them nor the lock, which this does not need. */
bool client_is_inherited(const gpuchunk_client *client);
extern const struct error client_inherited;

/* wait.c */
/* Moves data until the condition holds or the time is up. */
void client_wait(gpuchunk_client *client, bool (*holds)(const void *subject), const void *subject,
                 int timeout_ms);
/* Sleeps in one brief read, which saves the poll when a reply is about to come. */
void client_expect_reply(gpuchunk_client *client);
/* Has every waiting thread look again. */
void client_wake(gpuchunk_client *client);

/* session.c */
bool session_takes_requests(const gpuchunk_client *client);
/* What to poll the socket for, and when to call session_serve even if nothing comes of that. */
short session_events(const gpuchunk_client *client);
uint64_t session_due(const gpuchunk_client *client);
void session_serve(gpuchunk_client *client, short events);
/* Hangs up, and retries or fails the requests. `is_mutual` if the daemon has hung up too. */
void session_end(gpuchunk_client *client, const struct error *error, bool is_mutual);
void session_hang_up(gpuchunk_client *client);

/* request.c */
extern const struct error request_cancelled;
/* These three need no lock. If the message has `fds`, a copy of `fd` goes with it. */
gpuchunk_job *request_create(gpuchunk_client *client, const struct message *message, int fd,
                             struct error *error);
void request_destroy(gpuchunk_job *job);
bool request_copy_descriptor(int fd, int *copy, struct error *error);
/* Gives it an id, unless it has one. */
void request_submit(gpuchunk_job *job);
/* Takes the lock, submits the request and waits for its end. The caller still frees it. */
bool request_call(gpuchunk_job *job, struct error *error);
/* Put it in flight, and take it out again. */
void request_launch(gpuchunk_job *job);
void request_recall(gpuchunk_job *job);
gpuchunk_job *request_lookup(gpuchunk_client *client, uint64_t id);
void request_for_each_in_flight(gpuchunk_client *client,
                                void (*visit)(gpuchunk_job *job, const struct error *error),
                                const struct error *error);
void request_announce(gpuchunk_job *job);
void request_clear_news(gpuchunk_job *job);
/* `error` is NULL for success. Frees the request if it is abandoned. */
void request_end(gpuchunk_job *job, const struct error *error);

/* backlog.c */
/* Launches a new request if it can go now, and else keeps it. */
void backlog_admit(gpuchunk_job *job);
void backlog_remove(gpuchunk_job *job);
/* Launches what can go, and ends what has expired. Returns whether any waits for a connection. */
bool backlog_review(gpuchunk_client *client);
/* Ends the pauses, as a new connection may serve at once. */
void backlog_hasten(gpuchunk_client *client);
/* A try has failed: keeps the request for another if it may have one, and else ends it. */
void backlog_retry(gpuchunk_job *job, const struct error *error);
/* The same for the requests that wait for this buffer, or with NULL for a connection. */
void backlog_disappoint(gpuchunk_client *client, const gpuchunk_buffer *buffer,
                        const struct error *error);

/* buffer.c */
/* Begins to attach it to the current connection, unless that is done or under way. */
bool buffer_prepare(gpuchunk_buffer *buffer, struct error *error);
bool buffer_is_attached(const gpuchunk_buffer *buffer);
/* Acts on the daemon's answer to an `attach`, which is NULL for success. */
void buffer_note_answer(gpuchunk_buffer *buffer, const struct error *error);
/* Detaches and frees it when its last holder lets go. */
void buffer_release(gpuchunk_buffer *buffer);
/* Shared memory that is attached when a job first needs it. NULL if it cannot be had. */
gpuchunk_buffer *buffer_new_unattached(gpuchunk_client *client, uint64_t size);

/* ring.c */
/* Lends the ring to a new job, if it is free and would be faster than the socket. */
void ring_offer(gpuchunk_job *job);
/* The ring could not be attached: its job, if any, takes the socket after all. */
void ring_forgo(gpuchunk_client *client);
/* The job has left its connection, and what was fetched there is void. */
void ring_recall(gpuchunk_job *job);
bool ring_accept_fetch(gpuchunk_job *job, const struct message *fetch, struct error *error);
/* Serves some of the fetches. */
void ring_fill(gpuchunk_client *client);

/* outbox.c */
bool upload_is_empty(const struct upload *upload);
bool outbox_is_empty(const struct outbox *outbox);
bool outbox_needs_memory(const gpuchunk_job *job);
/* Fails if the job's tables exceed the daemon's limit on a frame. */
bool outbox_check_tables(const gpuchunk_job *job, struct error *error);
/* Queues the job's upload if it is in flight, and sends what the socket takes now. */
void outbox_queue(gpuchunk_job *job);
/* If a frame of the job is on its way out, zeros complete it. The job must be doomed already. */
void outbox_release_memory(gpuchunk_job *job);
/* The same, and the job sends nothing more. */
void outbox_withdraw(gpuchunk_job *job);
void outbox_send_hello(gpuchunk_client *client);
/* Sends what had to wait. */
void outbox_resume(gpuchunk_client *client);
void outbox_drop_frame(struct outbox *outbox);

/* inbox.c */
/* Reads once without blocking, and acts on what came. Not while another thread leads. */
void inbox_read(gpuchunk_client *client);
/* Acts on the outcome of a read: a number of bytes, or a negative errno value. */
void inbox_accept(gpuchunk_client *client, ssize_t outcome);
void inbox_clear(struct inbox *inbox);
