/* The rows of `shift`. Its oracle would take many minutes over 4 GiB, so the input repeats a
 * pattern of 4 MiB, and every cut follows from the oracle's answer for three repeats. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tests/bench/bench.h"
#include "tests/shift/oracle.h"

enum {
    PERIOD = 1 << 20,
    ITEM_LENGTH = 1024,
};

/* Unit noise about 100, whose level steps by 3 every `spacing` samples on average. */
struct pattern {
    uint64_t spacing;
    double memory;  /* the share of each sample that stays in the next: 1 makes a random walk */
    double missing; /* the share of NaNs */
};

static const struct pattern usual = {.spacing = 3000};

static double values[3 * PERIOD];

/* The oracle's ends, for each item of a batch's period and then for all of `values`. */
static struct answer { uint64_t *ends, count; } answers[PERIOD / ITEM_LENGTH + 1];

static void forget_answers(void) {
    for (size_t i = 0; i < COUNT_OF(answers); i++) {
        free(answers[i].ends);
        answers[i].ends = NULL;
    }
}

static void fill(struct pattern pattern, float *samples, uint64_t count) {
    double noise = 0;
    bool is_high = false;
    for (uint64_t i = 0; i < PERIOD; i++) {
        double uniform[4];
        for (uint64_t k = 0; k < COUNT_OF(uniform); k++)
            uniform[k] = (double)(bits_at(4 * i + k) >> 11) * 0x1p-53;
        noise = pattern.memory * noise + sqrt(-2 * log1p(-uniform[0])) * cos(2 * M_PI * uniform[1]);
        is_high ^= uniform[2] * (double)pattern.spacing < 1;
        samples[i] = uniform[3] < pattern.missing ? NAN : (float)(100 + 3 * is_high + noise);
    }
    for (size_t i = 0; i < COUNT_OF(values); i++)
        values[i] = samples[i % PERIOD];
#pragma omp parallel for
    for (uint64_t at = PERIOD; at < count; at += PERIOD)
        memcpy(samples + at, samples, PERIOD * sizeof *samples);
    forget_answers();
}

static void generate(void *input, uint64_t bytes) {
    fill(usual, input, bytes / sizeof(float));
}

static struct answer answer_for(const struct task *task, size_t index, uint64_t length) {
    struct answer *answer = &answers[index];
    if (!answer->ends) {
        answer->ends = malloc(length * sizeof *answer->ends);
        answer->count = oracle_shift(values + index * ITEM_LENGTH % PERIOD, length,
                                     &task->recipe.params.shift, answer->ends);
    }
    return *answer;
}

static bool is_right(const struct task *task, const void *input, uint64_t length, uint64_t item,
                     uint64_t first) {
    (void)input;
    const uint64_t *found = task->result->ends + first;
    const uint64_t *limit = found + task->result->counts[item];
    if (length == ITEM_LENGTH) {
        struct answer answer = answer_for(task, item % (PERIOD / ITEM_LENGTH), length);
        return found + answer.count == limit &&
               memcmp(found, answer.ends, answer.count * sizeof *found) == 0;
    }
    struct answer answer = answer_for(task, PERIOD / ITEM_LENGTH, COUNT_OF(values));
    for (uint64_t start = 0; start < length; start += PERIOD) {
        uint64_t model = (start > 0) + (start + PERIOD == length);
        for (uint64_t k = 0; k < answer.count; k++)
            if ((answer.ends[k] - 1) / PERIOD == model &&
                (found == limit || *found++ != answer.ends[k] - model * PERIOD + start))
                return false;
    }
    return found == limit;
}

/* In millions of samples a second. */
static double measure(const char *what, struct task task, double target) {
    double rate = (double)task.input.size / sizeof(float) / task_time(task, 5) / 1e6;
    show("S1", what, rate, "M samples/s", AT_LEAST, target);
    return rate;
}

static void measure_pattern(const char *what, const struct resident *resident,
                            struct pattern pattern) {
    fill(pattern, resident->host, LARGE / sizeof(float));
    resident_refresh(resident);
    measure(what, resident->task, 0);
}

static void measure_resident(struct service *service) {
    struct resident resident = resident_new(&shift_subject, service->client);
    double plain = measure("4 GiB of float32 in device memory", resident.task, 25000);
    struct task task = resident.task;
    task.recipe.params.shift.stats = true;
    measure("with statistics", task, plain / 2);
    task = resident.task;
    task.recipe.params.shift.max_window = SHIFT_WINDOW_LIMIT;
    forget_answers();
    measure("with windows up to 1,024", task, 0);
    measure_pattern("a change every 100 samples", &resident, (struct pattern){100, 0, 0});
    measure_pattern("a random walk", &resident, (struct pattern){usual.spacing, 1, 0});
    measure_pattern("5% of the samples missing", &resident,
                    (struct pattern){usual.spacing, 0, 0.05});
    resident_free(&resident);
}

static void own_rows(struct service *service, const struct ceilings *ceilings) {
    if (ceilings->has_gpu && is_wanted("S1"))
        measure_resident(service);
    if (!is_wanted("C1"))
        return;
    double peer = peer_figure("peer_shift.py") / 1e6;
    show("", "peer: the fastest detector of ruptures, one core", peer, "M samples/s", 0, 0);
    struct task task = task_for(&shift_subject, NULL, "cpu", (gpuchunk_input){0}, NULL);
    double rate = task_rate_on_cpu(task, "1") / sizeof(float) / 1e6;
    show("C1", "one core", rate, "M samples/s", AT_LEAST, 30 * peer);
}

const struct subject shift_subject = {
    "shift", DTYPE_F32, generate, is_right, 100000, ITEM_LENGTH * sizeof(float), own_rows,
};
