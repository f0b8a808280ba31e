#include "client/cli/interrupt.h"

#include <assert.h>
#include <signal.h>
#include <unistd.h>

#include "client/cli/progress.h"
#include "protocol/util.h"

static const char *_Atomic unfinished[2];

static void clean_up(int number) {
    for (size_t i = 0; i < COUNT_OF(unfinished); i++)
        if (unfinished[i])
            (void)unlink(unfinished[i]);
    progress_erase();
    (void)signal(number, SIG_DFL);
    (void)raise(number);
}

void interrupt_catch(void) {
    static const int numbers[] = {SIGHUP, SIGINT, SIGQUIT, SIGPIPE, SIGTERM, SIGXCPU};
    struct sigaction action = {.sa_handler = clean_up};
    sigfillset(&action.sa_mask);
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        /* What the parent ignores stays ignored, as under nohup. */
        struct sigaction inherited;
        if (sigaction(numbers[i], NULL, &inherited) == 0 && inherited.sa_handler != SIG_IGN)
            (void)sigaction(numbers[i], &action, NULL);
    }
    /* A limit on file size then fails a write, as a full disk does. */
    (void)signal(SIGXFSZ, SIG_IGN);
}

void interrupt_remove(const char *path) {
    assert(!unfinished[1]);
    unfinished[unfinished[0] != NULL] = path;
}
