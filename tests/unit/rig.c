#include "tests/unit/rig.h"

#include <stdio.h>

struct pool pool;
struct scheduler scheduler;

static FILE *log_file;
static char *log_text;
static size_t log_size;

__attribute__((format(printf, 1, 2))) static void record(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    (void)vfprintf(log_file, format, arguments);
    va_end(arguments);
}

void rig_start(struct pool_options options, const struct scripted_gpu *gpus, int count) {
    script_begin(gpus, count);
    log_file = open_memstream(&log_text, &log_size);
    options.driver = &scripted_driver;
    options.devices = options.devices ? options.devices : "all";
    options.threads = 3;
    options.log = record;
    struct error error;
    assert_true(pool_init(&pool, &options, &error));
    scheduler_init(&scheduler, &pool);
}

void rig_probe(void) {
    pool_probe(&pool);
    script_restart_count();
}

int rig_stop(void **state) {
    (void)state;
    scheduler_done(&scheduler);
    for (int i = 0; i < pool.gpu_count; i++)
        assert_int_equal(pool.gpus[i].jobs, 0);
    pool_done(&pool);
    script_end();
    (void)fclose(log_file);
    free(log_text);
    return 0;
}

void assert_logged(const char *words) {
    (void)fflush(log_file);
    assert_contains(log_text, words);
}

void assert_valid(int gpu) {
    struct error error;
    if (!device_is_valid(&pool.gpus[gpu], ERROR_NO_DEVICE, &error))
        fail_msg("%s", error.message);
}

void assert_not_valid(int gpu, const char *why) {
    struct error error;
    assert_false(device_is_valid(&pool.gpus[gpu], ERROR_NO_DEVICE, &error));
    assert_contains(error.message, why);
    assert_logged(why);
}
