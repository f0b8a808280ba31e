/* Which GPUs are valid. */
#include <sys/mman.h>
#include <unistd.h>

#include "tests/unit/seating.h"

static const struct pool_options defaults;

TEST(total_memory_must_exceed_the_minimum) {
    rig_start((struct pool_options){.min_device_memory = 2560 * MIB},
              GPUS({9, 0, 2560 * MIB, GIB, false}, {8, 0, 2561 * MIB, GIB, false}));
    assert_seated(usual_job(PLACE_ANY_GPU), 1);
    assert_not_valid(0, "2560 MiB do not exceed min-device-memory");
    assert_int_equal(script_calls(0, CALL_OPEN), 0);
}

TEST(devices_are_chosen_by_number_or_uuid) {
    rig_start((struct pool_options){.devices = "10,gpu-ABC2,0,GPU-abc"},
              GPUS(GPU(8, 0), GPU(9, 0), GPU(8, 6), GPU(9, 0)));
    assert_seated(usual_job(PLACE_ANY_GPU), 2);
    assert_valid(0);
    pool_maintain(&pool, 0, UINT64_MAX);
    for (int gpu = 1; gpu <= 3; gpu += 2) {
        assert_refused(usual_job(gpu), ERROR_NO_DEVICE, "'devices' setting leaves it out");
        assert_int_equal(script_calls(gpu, CALL_OPEN), 0);
    }
}

static void assert_only_the_cpu_serves(const char *why) {
    assert_refused(usual_job(PLACE_ANY_GPU), ERROR_NO_DEVICE, why);
    assert_refused(usual_job(0), ERROR_NO_DEVICE, why);
    assert_on_cpu_because(usual_job(PLACE_AUTO), "no valid GPU");
}

TEST(devices_none_never_touches_the_driver) {
    rig_start((struct pool_options){.devices = "none"}, GPUS(GPU(9, 0)));
    assert_only_the_cpu_serves("'devices' setting is 'none'");
    assert_int_equal(script_calls(0, CALL_LIST), 0);
}

TEST(a_bad_list_of_devices_is_quoted) {
    static const char *const lists[] = {"", "0,", ",0", "0,,1", "first", "0,all", "-1"};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        struct error error;
        assert_false(pool_init(&pool, &(struct pool_options){.devices = lists[i]}, &error));
        assert_error(&error, ERROR_BAD_PARAMETER, lists[i]);
    }
}

TEST(the_cpu_serves_without_a_driver) {
    rig_start(defaults, GPUS(GPU(9, 0)));
    script_fail(0, CALL_LIST, 0, ERROR_NO_DEVICE);
    assert_only_the_cpu_serves("there is no GPU: scripted failure");
    assert_logged("no GPU: scripted failure");
}

TEST(the_cpu_serves_without_a_gpu) {
    rig_start(defaults, NULL, 0);
    assert_only_the_cpu_serves("there is no GPU: the driver lists none");
}

TEST(a_failing_context_or_self_test_keeps_a_gpu_out) {
    rig_start(defaults, GPUS(GPU(9, 0), GPU(9, 0), GPU(9, 0), GPU(7, 5)));
    static const enum call failing[] = {CALL_OPEN, CALL_EQUIP, CALL_TILE};
    for (int gpu = 0; gpu < 3; gpu++)
        script_fail(gpu, failing[gpu], 0, ERROR_DEVICE_FAILED);
    assert_seated(usual_job(PLACE_ANY_GPU), 3);
    for (int gpu = 0; gpu < 3; gpu++)
        assert_not_valid(gpu, "scripted failure");
}

TEST(wrong_cuts_keep_a_gpu_out_for_good) {
    rig_start(defaults, GPUS({9, 0, GIB, GIB, .miscounts = true}));
    rig_probe();
    pool_maintain(&pool, 0, UINT64_MAX);
    assert_int_equal(script_calls(0, CALL_TILE), 1);
    assert_only_the_cpu_serves("the self-test gave wrong cuts");
}

TEST(a_gpu_that_fails_while_seating_is_dropped_for_the_next) {
    rig_start(defaults, GPUS(GPU(9, 0), GPU(8, 6), GPU(8, 0)));
    rig_probe();
    script_fail(0, CALL_FREE_MEMORY, 0, ERROR_DEVICE_FAILED);
    script_fail(1, CALL_EQUIP, 2, ERROR_DEVICE_FAILED);
    assert_seated(usual_job(PLACE_AUTO), 2);
    assert_not_valid(0, "scripted failure");
    assert_not_valid(1, "scripted failure");
}

TEST(the_cpu_is_not_said_to_lack_memory_when_a_gpu_failed) {
    rig_start(defaults, GPUS(GPU(9, 0)));
    rig_probe();
    script_fail(0, CALL_EQUIP, 0, ERROR_DEVICE_FAILED);
    assert_on_cpu_because(usual_job(PLACE_AUTO), "there is no valid GPU");
}

TEST(a_dropped_gpu_is_probed_again_when_due) {
    rig_start(defaults, GPUS(GPU(9, 0), GPU(8, 0)));
    assert_seated(usual_job(PLACE_ANY_GPU), 0);
    pool_drop(&pool, &pool.gpus[0], &(struct error){ERROR_DEVICE_FAILED, "the first cause"});
    pool_drop(&pool, &pool.gpus[0], &(struct error){ERROR_DEVICE_FAILED, "a consequence"});
    seats_leave();
    pool_maintain(&pool, 0, 0);
    assert_not_valid(0, "the first cause");
    assert_seated(usual_job(PLACE_AUTO), 1);

    script_fail(0, CALL_OPEN, 1, ERROR_DEVICE_FAILED);
    pool_maintain(&pool, 0, UINT64_MAX);
    assert_refused(usual_job(0), ERROR_NO_DEVICE, "scripted failure");
    assert_int_equal(script_allocated(0), 0);

    pool_maintain(&pool, 0, UINT64_MAX);
    assert_seated(usual_job(PLACE_AUTO), 0);
    assert_int_equal(script_calls(1, CALL_OPEN), 1);
}

TEST(device_memory_opens_on_the_valid_gpu_that_has_it) {
    rig_start((struct pool_options){.devices = "1,2"}, GPUS(GPU(9, 0), GPU(9, 0), GPU(9, 0)));
    struct import import = {.kind = MEMORY_CUDA_FD, .fd = memfd_create("gpu", 0), .size = 4096};
    struct error error;
    script_fail(1, CALL_IMPORT, 0, ERROR_BAD_REGION);
    assert_true(pool_import(&pool, &import, &error));
    assert_int_equal(import.gpu, 2);
    scripted_driver.unimport(&import);

    script_fail(1, CALL_IMPORT, 1, ERROR_BAD_REGION);
    script_fail(2, CALL_IMPORT, 1, ERROR_BAD_REGION);
    assert_false(pool_import(&pool, &import, &error));
    assert_error(&error, ERROR_BAD_REGION, "opens on no GPU of the pool: scripted failure");
    assert_int_equal(script_calls(0, CALL_IMPORT), 0);
    close(import.fd);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SEATED(total_memory_must_exceed_the_minimum),
        SEATED(devices_are_chosen_by_number_or_uuid),
        SEATED(devices_none_never_touches_the_driver),
        cmocka_unit_test(a_bad_list_of_devices_is_quoted),
        SEATED(the_cpu_serves_without_a_driver),
        SEATED(the_cpu_serves_without_a_gpu),
        SEATED(a_failing_context_or_self_test_keeps_a_gpu_out),
        SEATED(wrong_cuts_keep_a_gpu_out_for_good),
        SEATED(a_gpu_that_fails_while_seating_is_dropped_for_the_next),
        SEATED(the_cpu_is_not_said_to_lack_memory_when_a_gpu_failed),
        SEATED(a_dropped_gpu_is_probed_again_when_due),
        SEATED(device_memory_opens_on_the_valid_gpu_that_has_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
