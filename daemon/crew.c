#include "daemon/crew.h"

#include <time.h>

enum {
    IDLE_SECONDS = 10
};

void crew_init(struct crew *crew, int thread_limit) {
    *crew = (struct crew){
        .thread_limit = thread_limit,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .has_errand = PTHREAD_COND_INITIALIZER,
        .has_shrunk = PTHREAD_COND_INITIALIZER,
    };
    STAILQ_INIT(&crew->errands);
}

void crew_done(struct crew *crew) {
    pthread_mutex_lock(&crew->lock);
    crew->is_stopping = true;
    pthread_cond_broadcast(&crew->has_errand);
    while (crew->threads > 0)
        pthread_cond_wait(&crew->has_shrunk, &crew->lock);
    pthread_mutex_unlock(&crew->lock);
}

static void perform(struct errand *errand) {
    struct mailbox *mailbox = errand->mailbox;
    errand->run(errand);
    if (mailbox)
        mailbox_post(mailbox, &errand->receipt);
}

/* Null once the thread has been idle for long enough to end. */
static struct errand *wait_for_errand(struct crew *crew) {
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += IDLE_SECONDS;
    crew->idle++;
    while (crew->queued == 0 && !crew->is_stopping &&
           pthread_cond_timedwait(&crew->has_errand, &crew->lock, &deadline) == 0) {
    }
    crew->idle--;
    struct errand *errand = STAILQ_FIRST(&crew->errands);
    if (errand) {
        STAILQ_REMOVE_HEAD(&crew->errands, link);
        crew->queued--;
    }
    return errand;
}

static void *serve(void *context) {
    struct crew *crew = context;
    pthread_detach(pthread_self());
    (void)pthread_setname_np(pthread_self(), "errands");
    pthread_mutex_lock(&crew->lock);
    for (struct errand *errand = NULL; (errand = wait_for_errand(crew));) {
        pthread_mutex_unlock(&crew->lock);
        perform(errand);
        pthread_mutex_lock(&crew->lock);
    }
    crew->threads--;
    pthread_cond_signal(&crew->has_shrunk);
    pthread_mutex_unlock(&crew->lock);
    return NULL;
}

void crew_send(struct crew *crew, struct errand *errand) {
    pthread_mutex_lock(&crew->lock);
    pthread_t thread;
    if (crew->queued >= crew->idle && crew->threads < crew->thread_limit &&
        pthread_create(&thread, NULL, serve, crew) == 0)
        crew->threads++;
    bool has_thread = crew->threads > 0;
    if (has_thread) {
        STAILQ_INSERT_TAIL(&crew->errands, errand, link);
        crew->queued++;
        pthread_cond_signal(&crew->has_errand);
    }
    pthread_mutex_unlock(&crew->lock);
    if (!has_thread)
        perform(errand);
}
