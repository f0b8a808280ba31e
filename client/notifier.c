#include "client/notifier.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "client/clock.h"
#include "protocol/util.h"

_Static_assert(POLLIN == EPOLLIN && POLLOUT == EPOLLOUT, "poll's events are passed to epoll");

static bool watch(const struct notifier *notifier, int operation, int fd, uint32_t events) {
    return epoll_ctl(notifier->epoll, operation, fd, &(struct epoll_event){.events = events}) == 0;
}

bool notifier_open(struct notifier *notifier, struct error *error) {
    *notifier = (struct notifier){
        .is_open = true,
        .epoll = epoll_create1(EPOLL_CLOEXEC),
        .event = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
        .timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK),
        .socket = -1,
        .rings_at = NEVER,
    };
    if (notifier->epoll >= 0 && notifier->event >= 0 && notifier->timer >= 0 &&
        watch(notifier, EPOLL_CTL_ADD, notifier->event, EPOLLIN) &&
        watch(notifier, EPOLL_CTL_ADD, notifier->timer, EPOLLIN))
        return true;
    error_set(error, ERROR_NO_MEMORY, "cannot make a descriptor to poll: %s", strerror(errno));
    notifier_close(notifier);
    return false;
}

/* A time-out moves on with every reply. The timer is left to ring early, which saves setting it for
 * each job. */
static void set_timer(struct notifier *notifier, uint64_t due) {
    if (due == notifier->rings_at || (due > notifier->rings_at && clock_now() < notifier->rings_at))
        return;
    struct itimerspec setting = {.it_value = clock_timespec(due == NEVER ? 0 : due)};
    (void)timerfd_settime(notifier->timer, TFD_TIMER_ABSTIME, &setting, NULL);
    notifier->rings_at = due;
}

void notifier_update(struct notifier *notifier, int socket, short events, uint64_t due) {
    if (!notifier->is_open)
        return;
    bool is_new = notifier->socket < 0;
    if (socket >= 0 && (is_new || events != notifier->events) &&
        watch(notifier, is_new ? EPOLL_CTL_ADD : EPOLL_CTL_MOD, socket, (uint32_t)events)) {
        notifier->socket = socket;
        notifier->events = events;
    }
    bool is_raised = due == AT_ONCE;
    if (is_raised != notifier->is_raised)
        (void)(is_raised ? eventfd_write(notifier->event, 1)
                         : eventfd_read(notifier->event, &(eventfd_t){0}));
    notifier->is_raised = is_raised;
    if (!is_raised)
        set_timer(notifier, due);
}

void notifier_forget_socket(struct notifier *notifier) {
    if (notifier->is_open && notifier->socket >= 0)
        (void)watch(notifier, EPOLL_CTL_DEL, notifier->socket, 0);
    notifier->socket = -1;
}

void notifier_close(struct notifier *notifier) {
    const int fds[] = {notifier->epoll, notifier->event, notifier->timer};
    for (size_t i = 0; notifier->is_open && i < COUNT_OF(fds); i++)
        if (fds[i] >= 0)
            close(fds[i]);
    notifier->is_open = false;
}
