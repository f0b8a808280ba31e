/* A planned tile fits its slot. */
#include "gpu/pipeline.h"
#include "gpu/plan.h"
#include "tests/unit/unit.h"

static const uint64_t windows[] = {1, 2, 15, 16, 1024, 1025, WINDOW_LIMIT - 1, WINDOW_LIMIT};

typedef void plan_check(const struct driver *driver, struct workload work, uint64_t slot_bytes);

static void for_each_plan(const struct driver *driver, bool is_on_device, plan_check *check) {
    for (int dtype = 0; dtype < DTYPE_COUNT; dtype++) {
        for (size_t i = 0; i < COUNT_OF(windows); i++) {
            struct recipe recipe = window_recipe((enum dtype)dtype, windows[i]);
            recipe.params.window.lengths.min = 2; /* selection takes memory too */
            struct workload work = {&recipe, is_on_device};
            uint64_t least = plan_least_slot(driver, work);
            assert_in_range(least, 1, FULL_SLOT_BYTES);
            check(driver, work, least);
            check(driver, work, least + 64 * KIB);
            check(driver, work, FULL_SLOT_BYTES);
        }
    }
}

static uint64_t cost_of(struct memory_cost cost, uint64_t positions) {
    return cost.fixed_bytes + divide_up(positions * cost.bits_per_element, 8);
}

static void assert_footprint_fits(const struct driver *driver, struct workload work,
                                  uint64_t slot_bytes) {
    struct tile_room room = plan_tile(driver, work, slot_bytes, 0);
    assert_in_range(room.positions, WORD_BITS, UINT32_MAX);
    assert_int_equal(room.positions % WORD_BITS, 0);
    assert_in_range(room.segments, 1, TILE_SEGMENT_LIMIT);

    struct traits traits = traits_of(work.recipe);
    uint64_t input =
        (traits.behind + room.positions + traits.ahead) * dtype_size(work.recipe->dtype);
    /* Long segments are aligned to 128 bytes, and each buffer to ARENA_ALIGNMENT. */
    uint64_t others = room.segments * sizeof(struct segment) + (uint64_t)12 * ARENA_ALIGNMENT;
    if (driver->backend == BACKEND_CUDA && !work.is_on_device)
        others += input + input / (4 * KIB) * 128;
    struct footprint footprint = stages_of(work.recipe, driver)->footprint(work.recipe);
    assert_in_range(cost_of(footprint.device, room.positions) + others, 0, slot_bytes);
    assert_in_range(cost_of(footprint.host, room.positions) + others, 0, slot_bytes);
}

TEST(cpu_footprints_fit) {
    for_each_plan(&cpu_driver, false, assert_footprint_fits);
}

TEST(cuda_footprints_fit) {
    struct recipe recipe = window_recipe(DTYPE_U8, 1);
    if (!stages_of(&recipe, &cuda_driver))
        skip();
    for_each_plan(&cuda_driver, false, assert_footprint_fits);
    for_each_plan(&cuda_driver, true, assert_footprint_fits);
}

static struct workload fastcdc_work(struct fastcdc_params params) {
    static struct recipe recipe = {.method = METHOD_FASTCDC, .dtype = DTYPE_U8};
    recipe.params.fastcdc = params;
    return (struct workload){.recipe = &recipe};
}

TEST(slots_grow_for_a_long_context_alone) {
    struct recipe xet = {.method = METHOD_XET};
    if (!stages_of(&xet, &cuda_driver))
        skip();
    struct fastcdc_params params = {.min = 16 * KIB, .avg = 64 * KIB, .max = 256 * KIB};
    assert_in_range(plan_wanted_slot(&cuda_driver, fastcdc_work(params)), 1, FULL_SLOT_BYTES);
    params.max = 16 * MIB;
    struct workload work = fastcdc_work(params);
    assert_in_range(plan_least_slot(&cuda_driver, work), 1, FULL_SLOT_BYTES);
    uint64_t wanted = plan_wanted_slot(&cuda_driver, work);
    assert_in_range(plan_tile(&cuda_driver, work, wanted, 0).positions, 48 * MIB, 49 * MIB);
}

/* Memory is taken by the tile's size, so one element at its far end shows what a full one takes. */
static void assert_tile_runs(const struct driver *driver, struct workload work,
                             uint64_t slot_bytes) {
    uint32_t positions = (uint32_t)plan_tile(driver, work, slot_bytes, 0).positions;
    struct segment segment = {.data = &(uint64_t){0},
                              .limit = 1,
                              .end = 1,
                              .position = positions - WORD_BITS,
                              .is_last = true};
    struct tile tile = {work.recipe, CUTS_BITMAP, &segment, 1, .positions = positions};
    struct slot slot = {.driver = driver};
    struct error error;
    assert_true(driver->equip(&slot, slot_bytes, &error));
    assert_true(pipeline_mark(&slot, &tile, &error));
    assert_int_equal(tile.cuts.bitmap[positions / WORD_BITS - 1], 1);
    assert_in_range(slot.host.used, positions / 4, slot_bytes);
    driver->strip(&slot);
}

TEST(the_cpu_stages_keep_to_their_footprint) {
    struct driver limited_by_memory = cpu_driver;
    limited_by_memory.host_tile_bytes = 64 * GIB;
    for_each_plan(&limited_by_memory, false, assert_tile_runs);
}

TEST(a_tile_size_only_shrinks_tiles) {
    struct recipe recipe = window_recipe(DTYPE_F64, 32);
    static const uint64_t cases[][2] = {{1, 1}, {800, 100}, {GIB, MIB / 8}, {0, MIB / 8}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct workload work = {&recipe, false};
        assert_int_equal(plan_tile(&cpu_driver, work, FULL_SLOT_BYTES, cases[i][0]).positions,
                         cases[i][1]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cpu_footprints_fit),
        cmocka_unit_test(cuda_footprints_fit),
        cmocka_unit_test(slots_grow_for_a_long_context_alone),
        cmocka_unit_test(the_cpu_stages_keep_to_their_footprint),
        cmocka_unit_test(a_tile_size_only_shrinks_tiles),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
