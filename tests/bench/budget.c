/* The input, the check and the rows of `budget`. */
#include <stdio.h>

#include "tests/bench/bench.h"
#include "tests/bench/gpu.h"

/* Like a graph's degrees: a power law up to 8,192, with a mean of about 10. */
static void generate(void *input, uint64_t bytes) {
#pragma omp parallel for
    for (uint64_t i = 0; i < bytes / sizeof(uint32_t); i++)
        ((uint32_t *)input)[i] = 8192 / (1 + (uint32_t)bits_at(i) % 8192);
}

/* Every chunk has its stated weight, fits, and has no room for the next item. */
static bool is_right(const struct task *task, const void *input, uint64_t length, uint64_t item,
                     uint64_t first) {
    const uint32_t *weights = input;
    const uint64_t *ends = task->result->ends + first;
    const uint64_t *stated = gpuchunk_result_column(task->result, "weight")->data;
    uint64_t budget = task->recipe.params.budget.budget;
    uint64_t count = task->result->counts[item];
    bool ok = count > 0 && ends[count - 1] == length;
#pragma omp parallel for reduction(&& : ok) if (count > 100)
    for (uint64_t k = 0; k < count; k++) {
        uint64_t sum = 0;
        for (uint64_t i = k ? ends[k - 1] : 0; i < min_u64(ends[k], length); i++)
            sum += weights[i];
        ok = ok && sum == stated[first + k] && sum <= budget &&
             (ends[k] >= length || sum + weights[ends[k]] > budget);
    }
    return ok;
}

static void measure_counts(const struct resident *resident, const char *kind) {
    static const struct {
        unsigned chunks;
        double target;
    } rows[] = {{1000, 1000}, {10000, 0}, {100000, 0}, {1000000, 100}};
    const uint32_t *weights = resident->host;
    uint64_t total = 0;
#pragma omp parallel for reduction(+ : total)
    for (uint64_t i = 0; i < LARGE / sizeof *weights; i++)
        total += weights[i];
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct task task = resident->task;
        task.samples = weights;
        task.recipe.params.budget.budget = total / rows[i].chunks;
        char what[64];
        (void)snprintf(what, sizeof what, "%s weights, a budget for %u chunks", kind,
                       rows[i].chunks);
        show_resident("B1", what, task, rows[i].target);
    }
}

static void own_rows(struct service *service, const struct ceilings *ceilings) {
    if (!ceilings->has_gpu || !is_wanted("B1"))
        return;
    struct resident resident = resident_new(&budget_subject, service->client);
    double peer = gpu_time_running_totals(resident.task.samples, LARGE / sizeof(uint32_t));
    show("", "peer: running totals alone, as in torch.cumsum", (double)LARGE / peer / 1e9, "GB/s",
         0, 0);
    measure_counts(&resident, "skewed");
#pragma omp parallel for
    for (uint64_t i = 0; i < LARGE / sizeof(uint32_t); i++)
        ((uint32_t *)resident.host)[i] = 10;
    resident_refresh(&resident);
    measure_counts(&resident, "equal");
    resident_free(&resident);
}

const struct subject budget_subject = {
    "budget", DTYPE_U32, generate, is_right, 100000, 1024 * sizeof(uint32_t), own_rows,
};
