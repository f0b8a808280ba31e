#include "daemon/mailbox.h"

/* So that a flood of letters leaves the loop time for its sockets. */
enum {
    LETTERS_PER_TURN = 256
};

static void take_out(struct mailbox *mailbox, struct letter *letter) {
    if (letter->is_posted)
        TAILQ_REMOVE(&mailbox->letters, letter, link);
    letter->is_posted = false;
}

static void on_bell(uv_async_t *bell) {
    struct mailbox *mailbox = CONTAINER_OF(bell, struct mailbox, bell);
    for (int i = 0; i < LETTERS_PER_TURN; i++) {
        pthread_mutex_lock(&mailbox->lock);
        struct letter *letter = TAILQ_FIRST(&mailbox->letters);
        if (letter)
            take_out(mailbox, letter);
        pthread_mutex_unlock(&mailbox->lock);
        if (!letter)
            return;
        letter->open(letter);
    }
    if (!mailbox->is_closed)
        uv_async_send(bell);
}

int mailbox_init(struct mailbox *mailbox, uv_loop_t *loop) {
    *mailbox = (struct mailbox){.lock = PTHREAD_MUTEX_INITIALIZER};
    TAILQ_INIT(&mailbox->letters);
    return uv_async_init(loop, &mailbox->bell, on_bell);
}

void mailbox_close(struct mailbox *mailbox) {
    pthread_mutex_lock(&mailbox->lock);
    bool was_closed = mailbox->is_closed;
    mailbox->is_closed = true;
    pthread_mutex_unlock(&mailbox->lock);
    if (!was_closed)
        uv_close((uv_handle_t *)&mailbox->bell, NULL);
}

bool mailbox_post(struct mailbox *mailbox, struct letter *letter) {
    pthread_mutex_lock(&mailbox->lock);
    bool is_open = !mailbox->is_closed;
    if (is_open && !letter->is_posted) {
        letter->is_posted = true;
        TAILQ_INSERT_TAIL(&mailbox->letters, letter, link);
        /* Under the lock, or the loop could open the letter, finish, and be freed first. */
        uv_async_send(&mailbox->bell);
    }
    pthread_mutex_unlock(&mailbox->lock);
    return is_open;
}

void mailbox_withdraw(struct mailbox *mailbox, struct letter *letter) {
    pthread_mutex_lock(&mailbox->lock);
    take_out(mailbox, letter);
    pthread_mutex_unlock(&mailbox->lock);
}
