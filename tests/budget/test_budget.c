/* `budget` against a plain greedy loop in 128-bit arithmetic. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/methods/cases.h"

__extension__ typedef __int128 wide;

#define TOTAL_LIMIT ((wide)1 << 63)

struct chunks {
    uint64_t count;
    uint64_t *ends, *weights, *actives;
};

static struct chunks chunks_new(uint64_t most) {
    uint64_t *memory = calloc(3 * most + 1, sizeof *memory);
    return (struct chunks){0, memory, memory + most, memory + 2 * most};
}

static const char *fault_of(const struct budget_params *params, wide start, wide end, int flag,
                            wide weight, wide total) {
    if (start < 0 || end < 0)
        return "negative";
    if (end < start)
        return "fall";
    if (flag > 1)
        return "flag";
    if (end > TOTAL_LIMIT)
        return "2^63";
    if (weight > params->budget && params->oversize == OVERSIZE_ERROR)
        return "budget";
    return total > TOTAL_LIMIT ? "2^63" : NULL;
}

/* Appends an input's chunks, with `origin` added to their ends, or else checks its error. */
static void greedy(const struct budget_params *params, const wide *values, const uint8_t *flags,
                   uint64_t length, uint64_t origin, const struct error *error,
                   struct chunks *chunks) {
    uint64_t before = chunks->count;
    wide total = 0;
    for (uint64_t i = 0; i < length; i++) {
        wide start = params->offsets ? values[i] : 0;
        wide end = values[i + params->offsets];
        int flag = params->active ? flags[i] : 0;
        wide weight = params->pack_active && !flag ? 0 : end - start;
        total += weight;
        const char *fault = fault_of(params, start, end, flag, weight, total);
        if (fault) {
            char name[32];
            (void)snprintf(name, sizeof name, "item %" PRIu64 " ", i);
            if (!strstr(error->message, name) || !strstr(error->message, fault))
                fail_msg("'%s' should name %sand '%s'", error->message, name, fault);
            chunks->count = before;
            return;
        }
        if (i == 0 || chunks->weights[chunks->count - 1] + weight > params->budget) {
            chunks->weights[chunks->count] = 0;
            chunks->actives[chunks->count++] = 0;
        }
        chunks->ends[chunks->count - 1] = origin + i + 1;
        chunks->weights[chunks->count - 1] += (uint64_t)weight;
        chunks->actives[chunks->count - 1] += (uint64_t)flag;
    }
    assert_string_equal(error->message, "");
}

enum spread {
    EQUAL,
    UNIFORM,
    SKEWED,
    RUNS_OF_ZEROS,
    UNEVEN, /* chunks of very different lengths */
    SPREAD_COUNT
};

static uint64_t draw_weight(uint64_t *state, enum spread spread, uint64_t most, uint64_t index,
                            uint64_t period) {
    if (spread == EQUAL)
        return most;
    if (spread == SKEWED)
        return most / (1 + random_below(state, 1000));
    if (spread != UNIFORM && index / period % 3 != 1)
        return spread == UNEVEN ? most / 500 : 0;
    return random_below(state, most + 1);
}

struct sizing {
    uint64_t items, length, tile; /* the most of each; with no `tile`, the planner chooses */
    bool has_faults;
};

struct input {
    uint64_t *lengths;
    wide *values;
    uint8_t *bytes, *flags;
    uint64_t value_count, flag_count;
};

/* Keeps the value as the type will hold it. */
static void store(struct input *input, enum dtype dtype, uint64_t index, wide value) {
    size_t size = dtype_size(dtype);
    wide range = (wide)1 << 8 * size;
    value &= range - 1;
    bool is_negative = dtype_name(dtype)[0] == 'i' && value >= range / 2;
    input->values[index] = is_negative ? value - range : value;
    memcpy(input->bytes + index * size, &value, size);
}

static void add_item(uint64_t *state, const struct recipe *recipe, uint64_t most, uint64_t length,
                     bool has_faults, struct input *input) {
    const struct budget_params *params = &recipe->params.budget;
    enum spread spread = (enum spread)random_below(state, SPREAD_COUNT);
    uint64_t period = 1 + random_below(state, 1 + length / 4);
    uint64_t share = (uint64_t)PICK(state, 1, 2, 50);
    wide sum = random_below(state, 2);
    for (uint64_t i = 0; i < length; i++) {
        uint64_t weight = draw_weight(state, spread, most, i, period);
        store(input, recipe->dtype, input->value_count + i, params->offsets ? sum : weight);
        sum += weight;
        input->flags[input->flag_count + i] = random_below(state, share) == 0;
    }
    for (uint64_t n = has_faults && length ? random_below(state, 3) : 0; n > 0; n--) {
        uint64_t at = random_below(state, length);
        const wide wrong[] = {-1, 0, (wide)params->budget + 1, TOTAL_LIMIT - 1, TOTAL_LIMIT};
        uint64_t which = random_below(state, COUNT_OF(wrong) + 1);
        if (which < COUNT_OF(wrong))
            store(input, recipe->dtype, input->value_count + at, wrong[which]);
        else
            input->flags[input->flag_count + at] = 2;
    }
    input->value_count += length;
    input->flag_count += length - (length && params->offsets);
}

/* Returns the largest weight. Unless there are to be faults, no total leaves its type. */
static uint64_t draw_recipe(uint64_t *state, uint64_t number, const struct sizing *sizing,
                            struct recipe *recipe) {
    *recipe = (struct recipe){.method = METHOD_BUDGET, .dtype = number % (DTYPE_U64 + 1)};
    struct budget_params *params = &recipe->params.budget;
    uint64_t largest = INT64_MAX >> (64 - 8 * dtype_size(recipe->dtype));
    params->offsets = largest > sizing->length && random_below(state, 2);
    params->active = random_below(state, 2);
    params->pack_active = params->active && random_below(state, 2);
    params->oversize = random_below(state, 2);
    if (params->offsets || (largest == INT64_MAX && !sizing->has_faults))
        largest /= sizing->length + 1;
    uint64_t most = min_u64(largest, (uint64_t)PICK(state, 1, 7, 1000, 1e9, 1e16, 4e18));
    double budget = (double)most * PICK(state, 0.01, 0.5, 1, 2.5, 10, 100, 1000, 2e4, 1e6);
    params->budget = budget < 0x1p63 ? (uint64_t)budget + (budget < 1) : INT64_MAX;
    if (params->oversize == OVERSIZE_ERROR)
        params->budget = max_u64(params->budget, most);
    return most;
}

static void check_case(uint64_t *state, uint64_t number, struct trial *trial, const void *context) {
    const struct sizing *sizing = context;
    uint64_t most = draw_recipe(state, number, sizing, &trial->recipe);
    const struct budget_params *params = &trial->recipe.params.budget;
    uint64_t items = trial->item_count = 1 + random_below(state, sizing->items);
    uint64_t room = items * sizing->length;
    struct input input = {.lengths = calloc(items, sizeof *input.lengths),
                          .values = calloc(room, sizeof(wide)),
                          .bytes = malloc(room * dtype_size(trial->recipe.dtype)),
                          .flags = malloc(room)};
    for (uint64_t i = 0; i < items; i++) {
        input.lengths[i] = random_below(state, sizing->length + 1);
        add_item(state, &trial->recipe, most, input.lengths[i], sizing->has_faults, &input);
    }
    struct chunks found = chunks_new(input.value_count);
    struct chunks expected = chunks_new(input.value_count);
    trial->tile = sizing->tile ? 1 + random_below(state, sizing->tile) : 0;
    trial->data = input.bytes;
    trial->lengths = input.lengths;
    trial->flags = params->active ? input.flags : NULL;
    trial->errors = calloc(items, sizeof *trial->errors);
    trial->columns[0] = found.weights;
    trial->columns[1] = found.actives;
    found.count = runner_run(trial, found.ends);

    uint64_t kept = 0;
    bool is_any_void = false;
    for (uint64_t i = 0, value = 0, origin = 0, k = 0; i < items; value += input.lengths[i++]) {
        uint64_t length = input.lengths[i] - (input.lengths[i] && params->offsets);
        greedy(params, input.values + value, input.flags + origin, length, origin,
               &trial->errors[i], &expected);
        origin += length;
        is_any_void |= trial->errors[i].code != ERROR_NONE;
        for (; trial->form != CUTS_COUNT && k < found.count && found.ends[k] <= origin; k++) {
            if (trial->errors[i].code)
                continue;
            assert_int_equal(found.ends[k], expected.ends[kept]);
            assert_int_equal(found.weights[k], expected.weights[kept]);
            assert_int_equal(found.actives[k], expected.actives[kept++]);
        }
    }
    if (trial->form != CUTS_COUNT)
        assert_int_equal(kept, expected.count);
    if (!is_any_void)
        assert_int_equal(found.count, expected.count);
    void *owned[] = {input.lengths, input.values,  input.bytes,  input.flags,
                     found.ends,    expected.ends, trial->errors};
    for (size_t i = 0; i < COUNT_OF(owned); i++)
        free(owned[i]);
}

#define FAMILY(name, cases, ...) ON_BOTH(name, cases, check_case, &(struct sizing){__VA_ARGS__})

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        FAMILY("a few items", 801, 3, 5, 3, false),
        FAMILY("tiny tiles", 402, 1, 200, 70, false),
        FAMILY("many groups", 403, 1, 40000, 30000, false),
        FAMILY("large tiles", 34, 1, 3000000, 0, false),
        FAMILY("many short inputs", 45, 3000, 100, 0, false),
        FAMILY("a few long inputs", 86, 6, 100000, 300000, false),
        FAMILY("faults in tiny tiles", 607, 5, 100, 70, true),
        FAMILY("faults in long inputs", 208, 8, 20000, 50000, true),
    };
    (void)argc;
    return run_cases(tests, COUNT_OF(tests), argv);
}
