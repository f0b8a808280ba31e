#include "gpu/pipeline.h"

#include <string.h>

#include "gpu/plan.h"
#include "protocol/method.h"

static bool settled(struct slot *slot, bool ok) {
    if (!ok && slot->driver->settle)
        slot->driver->settle(slot);
    return ok;
}

bool pipeline_mark(struct slot *slot, struct tile *tile, struct error *error) {
    slot->device.used = 0;
    slot->host.used = 0;
    return tile->positions == 0 ||
           settled(slot, slot->driver->upload(slot, tile, error) &&
                             stages_of(tile->recipe, slot->driver)->mark(slot, tile, error));
}

bool pipeline_select(struct slot *slot, struct tile *tile, union carry *carry,
                     struct error *error) {
    return tile->positions == 0 ||
           settled(slot, stages_of(tile->recipe, slot->driver)->select(slot, tile, carry, error));
}

bool pipeline_describe(struct slot *slot, struct tile *tile, struct error *error) {
    const struct stages *stages = stages_of(tile->recipe, slot->driver);
    return tile->positions == 0 || recipe_columns(tile->recipe).count == 0 || !stages->describe ||
           settled(slot, stages->describe(slot, tile, error));
}

bool pipeline_join(struct slot *slot, struct tile *tile, void *tally, struct error *error) {
    return tile->positions == 0 ||
           settled(slot, stages_of(tile->recipe, slot->driver)->join(slot, tile, tally, error));
}

enum {
    TEST_LENGTH = 65536
};

static bool run_test(struct slot slot, const uint8_t *series, uint64_t *bitmap,
                     struct error *error) {
    struct recipe recipe;
    if (!recipe_init(&recipe, "window", error))
        return false;
    recipe.dtype = DTYPE_U8;
    struct segment segment = {
        .data = series, .limit = TEST_LENGTH, .end = TEST_LENGTH, .is_last = true};
    struct tile tile = {.recipe = &recipe,
                        .form = CUTS_BITMAP,
                        .segments = &segment,
                        .segment_count = 1,
                        .positions = TEST_LENGTH};
    uint64_t size = plan_least_slot(slot.driver, (struct workload){&recipe, false});
    if (!slot.driver->equip(&slot, size, error))
        return false;
    bool ok = pipeline_mark(&slot, &tile, error);
    if (ok && tile.cuts.bitmap)
        memcpy(bitmap, tile.cuts.bitmap, TEST_LENGTH / 8);
    slot.driver->strip(&slot);
    return ok;
}

bool pipeline_self_test(const struct driver *driver, int gpu, struct error *error) {
    uint8_t series[TEST_LENGTH];
    for (uint32_t i = 0; i < TEST_LENGTH; i++)
        series[i] = (uint8_t)(i * i * 2654435761U >> 24);
    uint64_t expected[TEST_LENGTH / WORD_BITS] = {0};
    uint64_t found[TEST_LENGTH / WORD_BITS] = {0};
    if (!run_test((struct slot){.driver = &cpu_driver}, series, expected, error) ||
        !run_test((struct slot){.driver = driver, .gpu = gpu}, series, found, error))
        return false;
    return memcmp(expected, found, sizeof found) == 0 ||
           FAIL(error, ERROR_DEVICE_FAILED, "the self-test gave wrong cuts");
}
