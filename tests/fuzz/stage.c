#include "tests/fuzz/stage.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "daemon/log.h"
#include "daemon/run.h"
#include "tests/fuzz/fuzz.h"
#include "tests/unit/script.h"

#define SETTLING_NANOSECONDS 10000000
#define ENDING_NANOSECONDS 20000000000

static struct config config;
static struct driver driver;
static struct pool pool;
static struct scheduler scheduler;
static struct users users;
static struct monitor monitor;
static struct loop loop;
static uv_timer_t tick;

/* A real driver checks the size too. */
static bool import_if_whole(struct import *import, struct error *error) {
    struct stat status;
    if (fstat(import->fd, &status) != 0 || !S_ISREG(status.st_mode) ||
        import->size > (uint64_t)status.st_size)
        return FAIL(error, ERROR_BAD_REGION, "no such allocation");
    return scripted_driver.import(import, error);
}

static void ignore_news(const char *format, ...) {
    (void)format;
}

static void on_tick(uv_timer_t *timer) {
    (void)timer;
}

void stage_init(void) {
    /* Limits that a short input can reach. */
    char *flags[] = {"gpuchunkd",
                     "--max-frame=1M",
                     "--user-jobs=6",
                     "--max-jobs=8",
                     "--user-descriptors=5",
                     "--user-regions=4",
                     "--user-memory=1M",
                     "--user-unread-results=4M",
                     "--user-attached-memory=1M",
                     "--user-pinned-memory=400K",
                     "--handshake-timeout=1s",
                     "--frame-timeout=1s"};
    (void)signal(SIGPIPE, SIG_IGN);
    log_init(LOG_ERR);
    driver = scripted_driver;
    driver.import = import_if_whole;
    script_begin(&(struct scripted_gpu){9, 0, 16 * GIB, 16 * GIB, false}, 1);
    struct pool_options options = {.driver = &driver,
                                   .devices = "all",
                                   .tile_bytes = 32 * KIB,
                                   .threads = 2,
                                   .log = ignore_news};
    struct error error;
    loop = (struct loop){.config = &config, .scheduler = &scheduler, .monitor = &monitor};
    bool ok = config_parse(&config, COUNT_OF(flags), flags, &error) &&
              pool_init(&pool, &options, &error) && loop_init(&loop, &error);
    assert(ok);
    pool_probe(&pool);
    scheduler_init(&scheduler, &pool);
    users_init(&users, &config);
    monitor.scheduler = &scheduler;
    monitor.total = &users.total;
    loop.load = 1; /* so that no drain ends the loop */
    uv_timer_init(&loop.uv, &tick);
}

int stage_connect(bool is_local) {
    int ends[2];
    struct peer peer;
    struct error error;
    bool ok = socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends) == 0 &&
              peer_identify(&users, ends[0], &peer, &error);
    peer.is_local = is_local;
    ok = ok && loop_adopt(&loop, ends[0], peer, &error);
    assert(ok);
    stage_turn();
    return ends[1];
}

void stage_turn(void) {
    uv_run(&loop.uv, UV_RUN_NOWAIT);
}

/* Not every change that is waited for wakes the loop. */
static void turn_or_doze(void) {
    uv_timer_start(&tick, on_tick, 1, 1);
    uv_run(&loop.uv, UV_RUN_ONCE);
    uv_timer_stop(&tick);
}

static bool is_worked_for(const struct request *request) {
    const struct run *run = run_find(request->connection, request->id);
    pthread_mutex_lock(&scheduler.lock);
    bool has_tiles = run && (run->job.running > 0 || run->job.is_queued);
    pthread_mutex_unlock(&scheduler.lock);
    return has_tiles || request->errands > 0;
}

static bool is_busy(void) {
    const struct connection *connection = NULL;
    const struct request *request = NULL;
    LIST_FOREACH (connection, &loop.connections, link)
        for (int i = 0; i < REQUEST_BUCKETS; i++)
            LIST_FOREACH (request, &connection->requests.buckets[i], link)
                if (is_worked_for(request))
                    return true;
    return false;
}

void stage_settle(void) {
    for (uint64_t end = device_clock() + SETTLING_NANOSECONDS; is_busy() && device_clock() < end;)
        turn_or_doze();
    stage_turn();
}

void stage_age(void) {
    struct connection *connection = NULL;
    LIST_FOREACH (connection, &loop.connections, link) {
        struct timeouts *timeouts = &connection->timeouts;
        timeouts->opened_at = timeouts->heard_at = 0;
        timeouts->quiet_since = timeouts->quiet_since != 0;
        if (connection->state != CONNECTION_CLOSED && uv_is_active((void *)&connection->timer))
            uv_timer_start(&connection->timer, connection->timer.timer_cb, 0, 0);
    }
    stage_turn();
}

void stage_drain(bool is_abort) {
    loop_drain(&loop);
    if (is_abort)
        loop_abort(&loop);
    stage_turn();
}

static const char *what_is_held(void) {
    for (int i = 0; i < RESOURCE_COUNT; i++)
        if (users.total.used[i] || LIST_FIRST(&users.list)->quotas.used[i])
            return resource_name(i);
    return NULL;
}

void stage_end(void) {
    stage_turn();
    for (uint64_t end = device_clock() + ENDING_NANOSECONDS; what_is_held(); turn_or_doze()) {
        if (device_clock() > end) {
            log_line(LOG_ERR, "the quota of %s has not come back", what_is_held());
            abort();
        }
    }
    struct message report;
    monitor_report(&monitor, &report);
    assert(report.jobs_active == 0 && loop.load == 1 && pool.gpus[0].jobs == 0);
    assert(!pool.gpus[0].staging || pool.gpus[0].staging_free == UINT32_MAX);
    stage_turn();
    loop.is_draining = false;
    script_restart_count();
}
