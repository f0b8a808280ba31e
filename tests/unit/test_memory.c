/* When a GPU's memory is allocated and freed, and how much of it. */
#include "tests/unit/seating.h"

static struct device *const gpu = &pool.gpus[0];

static void start_with_free(uint64_t bytes) {
    rig_start((struct pool_options){0}, GPUS(GPU_WITH_FREE(9, 0, bytes)));
    rig_probe();
}

static void release_idle_memory(void) {
    pool_maintain(&pool, UINT64_MAX, 0);
}

static void hold(void) {
    struct error error;
    assert_true(device_hold(gpu, 0, &error));
}

TEST(the_pool_takes_at_most_half_and_no_more_than_it_can_use) {
    start_with_free(GIB);
    for (uint64_t bytes = SCARCE_MEMORY; bytes < 16 * GIB; bytes = bytes * 3 / 2 + 1) {
        script_set_free_memory(0, bytes);
        assert_seated(usual_job(0), 0);
        uint64_t most = min_u64(bytes / 2, GPU_SLOTS * FULL_SLOT_BYTES);
        assert_in_range(script_allocated(0), most - MIB / 2, most);
        seats_leave();
        release_idle_memory();
    }
}

TEST(memory_is_allocated_on_first_use_and_never_per_job) {
    start_with_free(GIB);
    assert_int_equal(script_allocated(0), 0);
    for (int i = 0; i < 20; i++) {
        assert_seated(i % 2 ? wide_job(0) : usual_job(0), 0);
        seats_leave();
        /* A pool that exists is enough, whatever others take. */
        script_set_free_memory(0, 0);
    }
    assert_int_equal(script_calls(0, CALL_EQUIP), GPU_SLOTS);
    assert_int_equal(script_calls(0, CALL_PIN), 1);
    assert_int_equal(script_calls(0, CALL_FREE_MEMORY), 1);
}

TEST(only_idle_memory_is_released) {
    start_with_free(GIB);
    uint64_t before_use = device_clock() - 1;
    assert_seated(usual_job(0), 0);
    seats_leave();
    pool_maintain(&pool, before_use, 0);
    hold();
    release_idle_memory();
    assert_int_equal(script_allocated(0), GPU_SLOTS * FULL_SLOT_BYTES);
    assert_int_equal(script_calls(0, CALL_EQUIP), GPU_SLOTS);
    device_let_go(gpu);
    release_idle_memory();
    script_end();
}

TEST(a_seated_job_gets_back_the_slots_that_it_was_planned_for) {
    start_with_free(GIB);
    assert_seated(wide_job(0), 0);
    release_idle_memory();
    assert_int_equal(script_allocated(0), 0);

    struct error error;
    script_set_free_memory(0, 100 * MIB);
    assert_false(device_hold(gpu, 0, &error));
    assert_int_equal(error.code, ERROR_NO_MEMORY);
    assert_int_equal(script_allocated(0), 0);

    script_set_free_memory(0, GIB / 2);
    hold();
    assert_int_equal(script_allocated(0), GPU_SLOTS * FULL_SLOT_BYTES);
    device_let_go(gpu);
}

TEST(a_pool_from_lean_times_grows_for_a_job_that_needs_it) {
    start_with_free(SCARCE_MEMORY);
    assert_seated(usual_job(0), 0);
    assert_refused(wide_job(0), ERROR_NO_MEMORY, "the job needs");
    assert_int_equal(script_calls(0, CALL_EQUIP), GPU_SLOTS);

    script_set_free_memory(0, 48 * MIB);
    hold();
    assert_refused(wide_job(0), ERROR_NO_MEMORY, "the job needs");
    device_let_go(gpu);
    assert_seated(wide_job(0), 0);
    assert_int_equal(script_allocated(0), 24 * MIB);
}

TEST(losing_a_race_for_memory_states_the_need_and_keeps_the_gpu) {
    start_with_free(GIB);
    script_fail(0, CALL_EQUIP, GPU_SLOTS - 1, ERROR_NO_MEMORY);
    assert_refused(usual_job(0), ERROR_NO_MEMORY, "the job needs");
    script_end();
    assert_seated(usual_job(0), 0);
}

TEST(staging_blocks_are_distinct_and_outlive_the_slots) {
    start_with_free(GIB);
    assert_seated(usual_job(0), 0);
    uint8_t *blocks[STAGING_BLOCKS];
    for (int i = 0; i < STAGING_BLOCKS; i++) {
        blocks[i] = device_take_staging(gpu);
        assert_ptr_equal(blocks[i], blocks[0] + i * STAGING_BLOCK_BYTES);
    }
    assert_null(device_take_staging(gpu));
    release_idle_memory();
    assert_int_equal(script_allocated(0), 0);
    for (int i = 0; i < STAGING_BLOCKS; i++) {
        blocks[i][STAGING_BLOCK_BYTES - 1] = 1;
        device_return_staging(gpu, blocks[i]);
    }
    release_idle_memory();
    assert_null(device_take_staging(gpu));
}

TEST(a_gpu_serves_without_staging_blocks) {
    start_with_free(GIB);
    script_fail(0, CALL_PIN, 0, ERROR_NO_MEMORY);
    assert_seated(usual_job(0), 0);
    assert_null(device_take_staging(gpu));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SEATED(the_pool_takes_at_most_half_and_no_more_than_it_can_use),
        SEATED(memory_is_allocated_on_first_use_and_never_per_job),
        SEATED(only_idle_memory_is_released),
        SEATED(a_seated_job_gets_back_the_slots_that_it_was_planned_for),
        SEATED(a_pool_from_lean_times_grows_for_a_job_that_needs_it),
        SEATED(losing_a_race_for_memory_states_the_need_and_keeps_the_gpu),
        SEATED(staging_blocks_are_distinct_and_outlive_the_slots),
        SEATED(a_gpu_serves_without_staging_blocks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
