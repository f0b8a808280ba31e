/* Which device a job goes to. */
#include <inttypes.h>
#include <stdio.h>

#include "tests/unit/seating.h"

static const struct pool_options defaults;

TEST(the_highest_capability_wins) {
    rig_start(defaults, GPUS(GPU(8, 9), GPU(10, 0), GPU(10, 3), GPU(9, 0)));
    rig_probe();
    assert_seated(usual_job(PLACE_AUTO), 2);
    assert_seated(usual_job(PLACE_ANY_GPU), 2);
    assert_seated(usual_job(0), 0);
    assert_on_cpu_because(usual_job(PLACE_CPU), "asked for");
}

TEST(a_gpu_without_enough_memory_is_passed_over) {
    rig_start(defaults, GPUS(GPU(7, 5), GPU_WITH_FREE(9, 0, SCARCE_MEMORY), GPU(8, 0)));
    rig_probe();
    assert_seated(wide_job(PLACE_AUTO), 2);
    assert_int_equal(script_allocated(1), 0);
    assert_seated(usual_job(PLACE_AUTO), 1);
    assert_seated(wide_job(PLACE_ANY_GPU), 2);
}

TEST(ties_go_to_the_least_loaded) {
    rig_start(defaults, GPUS(GPU(9, 0), GPU(8, 0), GPU(9, 0)));
    rig_probe();
    for (int i = 0; i < 3; i++)
        assert_seated(usual_job(0), 0);
    for (int i = 0; i < 3; i++)
        assert_seated(usual_job(PLACE_AUTO), 2);
    assert_seated(usual_job(PLACE_AUTO), 0);
    assert_seated(usual_job(PLACE_AUTO), 2);
}

TEST(a_job_waits_for_a_busy_gpu) {
    rig_start(defaults, GPUS(GPU(8, 0), GPU(9, 0)));
    rig_probe();
    for (int i = 0; i < 2 * GPU_SLOTS; i++)
        assert_seated(usual_job(PLACE_AUTO), 1);
}

TEST(with_use_all_gpus_it_takes_an_idle_lower_one) {
    rig_start((struct pool_options){.use_all_gpus = true}, GPUS(GPU(7, 5), GPU(9, 0), GPU(8, 0)));
    rig_probe();
    static const int order[] = {1, 2, 0, 1, 1};
    for (size_t i = 0; i < COUNT_OF(order); i++)
        assert_seated(usual_job(PLACE_AUTO), order[i]);
    seats_leave();
    assert_seated(usual_job(PLACE_AUTO), 1);
}

TEST(without_enough_memory_only_auto_falls_back) {
    rig_start(defaults, GPUS(GPU_WITH_FREE(9, 0, SCARCE_MEMORY)));
    rig_probe();
    assert_on_cpu_because(wide_job(PLACE_AUTO), "no valid GPU has enough memory");
    char words[128];
    (void)snprintf(words, sizeof words,
                   "needs %" PRIu64 " KiB of device memory, but gpu:0 has 12288 KiB free",
                   GPU_SLOTS * plan_least_slot(&scripted_driver, wide_job(0).work) / KIB);
    assert_refused(wide_job(PLACE_ANY_GPU), ERROR_NO_MEMORY, words);
    assert_refused(wide_job(0), ERROR_NO_MEMORY, words);
    assert_valid(0);
}

TEST(a_job_too_small_for_a_launch_runs_on_the_cpu_unless_told) {
    rig_start(defaults, GPUS(GPU(9, 0)));
    rig_probe();
    struct demand tiny = usual_job(PLACE_AUTO);
    tiny.bytes = 4 * KIB;
    assert_on_cpu_because(tiny, "too small to repay a launch");
    tiny.placement = PLACE_ANY_GPU;
    assert_seated(tiny, 0);
}

TEST(sha256_goes_to_a_gpu_only_with_enough_chunks_to_fill_it) {
    rig_start(defaults, GPUS(GPU(9, 0)));
    rig_probe();
    struct recipe recipe;
    assert_true(recipe_init(&recipe, "fastcdc", &(struct error){0}));
    recipe.params.fastcdc.digest = DIGEST_SHA256;
    struct demand demand = {.work.recipe = &recipe, .placement = PLACE_AUTO, .bytes = MIB};
    assert_on_cpu_because(demand, "cores are faster");
    demand.bytes = GIB;
    assert_seated(demand, 0);
}

TEST(input_in_device_memory_runs_on_its_gpu_or_not_at_all) {
    rig_start(defaults, GPUS(GPU(9, 0), GPU(7, 5)));
    rig_probe();
    struct demand resident = usual_job(1);
    resident.work.is_on_device = true;
    resident.bytes = 4;
    struct seat seat = seat_take(resident, SEAT_BLOCKING);
    assert_int_equal(seat.device->number, 1);
    assert_int_equal(seat.room.positions, scripted_driver.device_tile_bytes / sizeof(float));
    pool_drop(&pool, seat.device, &(struct error){ERROR_DEVICE_FAILED, "it fell off the bus"});
    assert_refused(resident, ERROR_NO_DEVICE, "gpu:1 is not valid: it fell off the bus");
}

TEST(an_absent_gpu_is_named) {
    rig_start(defaults, GPUS(GPU(9, 0)));
    assert_refused(usual_job(1), ERROR_NO_DEVICE, "there is no gpu:1");
}

TEST(an_unprobed_pool_starts_the_driver_only_when_that_pays) {
    rig_start(defaults, GPUS(GPU(9, 0)));
    struct demand demand = usual_job(PLACE_AUTO);
    assert_on_cpu_because(demand, "starting CUDA");
    demand.bytes = SIZE_UNKNOWN;
    assert_on_cpu_because(demand, "starting CUDA");
    pool_maintain(&pool, UINT64_MAX, UINT64_MAX);
    assert_int_equal(script_calls(0, CALL_LIST), 0);
    demand.bytes = 64 * GIB;
    assert_seated(demand, 0);
    assert_seated(usual_job(PLACE_AUTO), 0);
    assert_int_equal(script_calls(0, CALL_LIST), 1);
}

static void *seat_blocking(void *demand) {
    assert_seated(*(struct demand *)demand, 0);
    return NULL;
}

TEST(a_loop_never_waits_for_the_driver) {
    rig_start(defaults, GPUS(GPU(9, 0)));
    struct demand demand = usual_job(PLACE_ANY_GPU);
    static const enum call slow[] = {CALL_LIST, CALL_OPEN, CALL_TILE, CALL_FREE_MEMORY, CALL_PIN};
    for (size_t i = 0; i < COUNT_OF(slow); i++)
        script_close_gate(0, slow[i]);
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, seat_blocking, &demand), 0);
    for (size_t i = 0; i < COUNT_OF(slow); i++) {
        struct seat seat;
        struct error error;
        script_await(0, slow[i], 0);
        assert_int_equal(seat_find(&pool, &demand, SEAT_WITHOUT_BLOCKING, &seat, &error),
                         SEAT_WOULD_BLOCK);
        script_open_gate(0, slow[i]);
    }
    pthread_join(thread, NULL);
    assert_int_equal(seat_take(demand, SEAT_WITHOUT_BLOCKING).device->number, 0);
}

TEST(a_preview_foretells_the_seat_and_takes_nothing) {
    rig_start(defaults, GPUS(GPU_WITH_FREE(9, 0, 100 * MIB)));
    rig_probe();
    struct seat preview = seat_take(wide_job(PLACE_AUTO), SEAT_PREVIEW);
    assert_int_equal(script_calls(0, CALL_EQUIP), 0);
    struct seat seat = seat_take(wide_job(PLACE_AUTO), SEAT_BLOCKING);
    assert_ptr_equal(preview.device, seat.device);
    assert_int_equal(preview.room.positions, seat.room.positions);
    assert_int_equal(device_pool_bytes(preview.device, preview.slot_bytes), script_allocated(0));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SEATED(the_highest_capability_wins),
        SEATED(a_gpu_without_enough_memory_is_passed_over),
        SEATED(ties_go_to_the_least_loaded),
        SEATED(a_job_waits_for_a_busy_gpu),
        SEATED(with_use_all_gpus_it_takes_an_idle_lower_one),
        SEATED(without_enough_memory_only_auto_falls_back),
        SEATED(a_job_too_small_for_a_launch_runs_on_the_cpu_unless_told),
        SEATED(sha256_goes_to_a_gpu_only_with_enough_chunks_to_fill_it),
        SEATED(input_in_device_memory_runs_on_its_gpu_or_not_at_all),
        SEATED(an_absent_gpu_is_named),
        SEATED(an_unprobed_pool_starts_the_driver_only_when_that_pays),
        SEATED(a_loop_never_waits_for_the_driver),
        SEATED(a_preview_foretells_the_seat_and_takes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
