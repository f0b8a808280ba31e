#include "client/notifier.h"

#include <errno.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <unistd.h>

static bool watch(const struct notifier *notifier, int operation, int fd, uint32_t events) {
    return epoll_ctl(notifier->epoll, operation, fd, &(struct epoll_event){.events = events}) == 0;
}

bool notifier_open(struct notifier *notifier, int socket, struct error *error) {
    *notifier = (struct notifier){
        .is_open = true,
        .epoll = epoll_create1(EPOLL_CLOEXEC),
        .event = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
        .socket = socket,
    };
    if (notifier->epoll >= 0 && notifier->event >= 0 &&
        watch(notifier, EPOLL_CTL_ADD, notifier->event, EPOLLIN) &&
        watch(notifier, EPOLL_CTL_ADD, socket, EPOLLIN))
        return true;
    error_set(error, ERROR_NO_MEMORY, "cannot make a descriptor to poll: %s", strerror(errno));
    notifier_close(notifier);
    return false;
}

void notifier_update(struct notifier *notifier, bool has_news, bool has_unsent) {
    if (!notifier->is_open)
        return;
    if (has_news != notifier->has_news)
        (void)(has_news ? eventfd_write(notifier->event, 1)
                        : eventfd_read(notifier->event, &(eventfd_t){0}));
    if (has_unsent != notifier->has_unsent)
        (void)watch(notifier, EPOLL_CTL_MOD, notifier->socket,
                    has_unsent ? EPOLLIN | EPOLLOUT : EPOLLIN);
    notifier->has_news = has_news;
    notifier->has_unsent = has_unsent;
}

void notifier_close(struct notifier *notifier) {
    if (notifier->is_open && notifier->epoll >= 0)
        close(notifier->epoll);
    if (notifier->is_open && notifier->event >= 0)
        close(notifier->event);
    notifier->is_open = false;
}
