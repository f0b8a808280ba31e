#include "tests/methods/numbers.h"

#include <inttypes.h>
#include <stdlib.h>

#include "tests/methods/statistics.h"

struct length_limits draw_length_limits(uint64_t *state) {
    struct length_limits limits = {1, LENGTH_LIMIT};
    if (random_below(state, 4) == 0)
        limits.min = 1 + random_below(state, (uint64_t)PICK(state, 4, 100, 5000));
    if (random_below(state, 5) == 0)
        limits.max = limits.min + random_below(state, (uint64_t)PICK(state, 2, 100, 5000));
    return limits;
}

static void print_params(const struct recipe *recipe) {
    const struct method *method = &methods[recipe->method];
    for (const struct param *param = method->params; param < method->params + method->param_count;
         param++) {
        union param_value value = recipe_get(recipe, param);
        print_error("%s %g\n", param->name,
                    param->kind == PARAM_REAL ? value.real : (double)value.integer);
    }
}

void check_against(series_oracle *oracle, struct trial trial, const struct series *series,
                   const uint64_t *lengths, uint64_t number) {
    trial.data = series->elements;
    trial.lengths = lengths;
    uint64_t *expected = malloc((series->length + 1) * sizeof *expected);
    uint64_t *found = malloc((series->length + 1) * sizeof *found);
    uint64_t count = 0;
    for (uint64_t i = 0, start = 0; i < trial.item_count; start += lengths[i++])
        for (uint64_t left =
                 oracle(series->values + start, lengths[i], &trial.recipe.params, expected + count);
             left > 0; left--)
            expected[count++] += start;

    statistics_expect(&trial, series);
    uint64_t found_count = runner_run(&trial, found);
    uint64_t same = trial.form == CUTS_COUNT ? count : 0;
    while (same < min_u64(count, found_count) && found[same] == expected[same])
        same++;
    uint64_t wanted = same < count ? expected[same] : 0;
    bool is_right = same == count && found_count == count;
    if (is_right)
        statistics_check(&trial, series, expected, count);
    free(expected);
    free(found);
    if (is_right)
        return;
    print_params(&trial.recipe);
    fail_msg("case %" PRIu64 " (%s, venue %d, length %" PRIu64 ", tile %" PRIu64 "): %" PRIu64
             " chunks, not %" PRIu64 "; they differ by end %" PRIu64,
             number, dtype_name(trial.recipe.dtype), trial.venue, series->length, trial.tile,
             found_count, count, wanted);
}
