/* `fastcdc` and `xet` on both back ends, against the oracle. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "tests/cdc/oracle.h"
#include "tests/methods/cases.h"

enum {
    MOST_ITEMS = 700
};

enum texture {
    RANDOM,
    CONSTANT,
    PERIODIC,
    TEXT,
    PATCHWORK
};

static void fill_patch(uint64_t *state, enum texture texture, uint8_t *data, uint64_t size) {
    uint64_t period = texture == CONSTANT ? 1 : size;
    if (texture == PERIODIC)
        period = 2 + random_below(state, (uint64_t)PICK(state, 9, 200, 5000, 70000));
    for (uint64_t i = 0; i < size; i++) {
        uint64_t byte = i < period ? random_below(state, 256) : data[i - period];
        data[i] = texture == TEXT ? (uint8_t) "etaoin \n"[byte % 8] : (uint8_t)byte;
    }
}

static void fill(uint64_t *state, enum texture texture, uint8_t *data, uint64_t size) {
    for (uint64_t at = 0, patch; at < size; at += patch) {
        bool is_mixed = texture == PATCHWORK;
        patch = is_mixed ? min_u64(size - at, 1 + random_below(state, size / 3 + 1)) : size;
        fill_patch(state, is_mixed ? (enum texture)random_below(state, PATCHWORK) : texture,
                   data + at, patch);
    }
}

/* What sets a family apart. Tiles are up to `tile` long, or of the planner's size. */
struct sizing {
    uint64_t most_avg; /* 0 for xet */
    uint64_t items, length, tile;
};

static uint64_t between(uint64_t *state, uint64_t least, uint64_t most) {
    uint64_t any = least + random_below(state, most - least + 1);
    return random_below(state, 5) ? any : (uint64_t)PICK(state, (double)least, (double)most);
}

static struct recipe draw_recipe(uint64_t *state, uint64_t most_avg) {
    struct recipe recipe = {.method = most_avg ? METHOD_FASTCDC : METHOD_XET, .dtype = DTYPE_U8};
    struct fastcdc_params *params = &recipe.params.fastcdc;
    if (!most_avg)
        return recipe;
    params->avg = between(state, 256, most_avg);
    params->min = between(state, 64, min_u64(params->avg, MIB));
    params->max = between(state, max_u64(params->avg, KIB), 4 * most_avg);
    params->level = random_below(state, 4);
    params->seed = random_below(state, 2) * *state;
    params->digest = random_below(state, 3);
    return recipe;
}

static void check_answer(const struct trial *trial, const uint64_t *ends, uint64_t count) {
    const uint8_t *data = trial->data;
    const hash *digests = trial->columns[0];
    uint64_t chunk = 0;
    for (uint64_t item = 0, at = 0; item < trial->item_count; item++) {
        uint64_t origin = at;
        uint64_t first = chunk;
        for (uint64_t length, limit = at + trial->lengths[item]; at < limit;
             at += length, chunk++) {
            length = oracle_chunk_length(&trial->recipe, data + at, limit - at);
            if (trial->form == CUTS_COUNT)
                continue;
            assert_true(chunk < count);
            assert_int_equal(ends[chunk], at + length);
            assert_false(oracle_refutes_digest(&trial->recipe, data + at, length, &digests[chunk]));
        }
        if (trial->recipe.method == METHOD_XET && trial->form != CUTS_COUNT)
            assert_true(oracle_confirms_file_hash(digests + first, ends + first, chunk - first,
                                                  origin, (const hash *)trial->columns[1] + item));
    }
    assert_int_equal(count, chunk);
}

static void check_case(uint64_t *state, uint64_t number, struct trial *trial, const void *context) {
    const struct sizing *sizing = context;
    uint64_t lengths[MOST_ITEMS];
    hash file_hashes[MOST_ITEMS];
    uint64_t size = 0;
    trial->recipe = draw_recipe(state, sizing->most_avg);
    trial->item_count = between(state, 1, sizing->items);
    for (uint64_t i = 0; i < trial->item_count; i++)
        size += lengths[i] = between(state, 0, sizing->length);
    trial->tile = random_below(state, 3) ? between(state, sizing->tile / 16 + 1, sizing->tile) : 0;
    uint64_t most = size / 64 + MOST_ITEMS;
    uint8_t *data = calloc(size + !size, 1);
    uint64_t *ends = malloc(most * sizeof *ends);
    fill(state, (enum texture)(number % (PATCHWORK + 1)), data, size);
    trial->data = data;
    trial->lengths = lengths;
    trial->columns[0] = malloc(most * sizeof(hash));
    trial->columns[1] = file_hashes;
    check_answer(trial, ends, runner_run(trial, ends));
    free(trial->columns[0]);
    free(ends);
    free(data);
}

#define FAMILY(name, cases, ...) ON_BOTH(name, cases, check_case, (&(struct sizing){__VA_ARGS__}))

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        FAMILY("fastcdc in tiny tiles", 100, 300, 1, 1500, 12),
        FAMILY("fastcdc with short chunks", 400, 1000, 1, 200000, 40000),
        FAMILY("fastcdc with many chunks", 30, 3000, 1, 6 * MIB, 3 * MIB),
        FAMILY("fastcdc with thousands of like chunks", 20, 256, 1, 5 * MIB, 32 * MIB),
        FAMILY("fastcdc with usual chunks", 25, 100000, 1, 8 * MIB, 2 * MIB),
        FAMILY("fastcdc with the longest chunks", 5, 4 * MIB, 1, 40 * MIB, 32 * MIB),
        FAMILY("fastcdc in batches", 60, 600, MOST_ITEMS, 3000, 400000),
        FAMILY("fastcdc in batches of long items", 20, 2000, 12, 300000, MIB),
        FAMILY("xet in small tiles", 50, 0, 1, 300000, 9000),
        FAMILY("xet with a tall tree", 10, 0, 1, 30 * MIB, 12 * MIB),
        FAMILY("xet in batches", 20, 0, 40, 250000, MIB),
    };
    (void)argc;
    return run_cases(tests, COUNT_OF(tests), argv);
}
