#include "tests/faults/switchboard.h"

#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    SITE_LIMIT = 500,
    /* More than the tests' tiles use. */
    SOILED_BYTES = 2 << 20
};

/* A site is the address in the program's file that a call returns to. */
static struct switchboard {
    /* The calls from `site` that are numbered from `first` to before `limit` get the fault. */
    _Atomic int64_t fault, site, first, limit, filler;
    _Atomic int64_t strikes, site_count;
    struct {
        int64_t site;
        _Atomic int64_t calls;
        char callee[32];
    } sites[SITE_LIMIT];
} * board;

void switchboard_open(void) {
    const char *path = getenv("SWITCHBOARD");
    int fd = path ? open(path, O_RDWR) : -1;
    board = mmap(NULL, sizeof *board, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    assert(board != MAP_FAILED);
    close(fd);
}

static int64_t count_call(const char *callee, int64_t site) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    int i = 0;
    while (i < board->site_count && board->sites[i].site != site)
        i++;
    if (i == board->site_count) {
        assert(i < SITE_LIMIT);
        board->sites[i].site = site;
        (void)snprintf(board->sites[i].callee, sizeof board->sites[i].callee, "%s", callee);
        board->site_count++;
    }
    pthread_mutex_unlock(&lock);
    return board->sites[i].calls++;
}

enum fault switchboard_ask(const char *callee, const void *site) {
    if (!board)
        return FAULT_NONE;
    int64_t in_file = (int64_t)((uintptr_t)site - _r_debug.r_map->l_addr);
    int64_t number = count_call(callee, in_file);
    enum fault fault = (enum fault)board->fault;
    if (!fault || in_file != board->site || number < board->first || number >= board->limit)
        return FAULT_NONE;
    board->strikes++;
    while (fault == FAULT_HANG && board->fault == FAULT_HANG)
        usleep(1000);
    return fault == FAULT_HANG ? FAULT_NONE : fault;
}

int switchboard_filler(void) {
    return board ? (int)board->filler : -1;
}

/* A tile finds in its slot whatever the one before it left there. */
WRAP(bool, pipeline_mark, (struct slot * slot, struct tile *tile, struct error *error)) {
    int filler = switchboard_filler();
    if (filler >= 0) {
        memset(slot->host.base, filler, min_u64(slot->host.size, SOILED_BYTES));
        soil_device(slot, filler, min_u64(slot->device.size, SOILED_BYTES));
    }
    return REAL(pipeline_mark)(slot, tile, error);
}
