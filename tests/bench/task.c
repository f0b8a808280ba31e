#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "gpu/cpu/load.h"
#include "protocol/bitmap.h"
#include "tests/bench/bench.h"
#include "tests/bench/gpu.h"
#include "tests/window/oracle.h"

void make_signal(enum signal_kind kind, enum dtype dtype, void *samples, uint64_t count) {
#pragma omp parallel for
    for (uint64_t i = 0; i < count; i++) {
        uint64_t bits = (i + 1) * 0x9e3779b97f4a7c15;
        bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
        bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
        bits ^= bits >> 31;
        /* Three uniform parts make a bell of variance 1. */
        uint64_t parts = (bits & 0xffff) + (bits >> 16 & 0xffff) + (bits >> 32 & 0xffff);
        double value = (double)parts * 0x1p-15 - 3;
        if (kind == SIGNAL_BURSTS)
            value += bits >> 48 < 22 ? 600 : 100;
        else if (kind == SIGNAL_TAIL)
            value = 100 + 2.29 * value;
        if (dtype == DTYPE_F64)
            ((double *)samples)[i] = value;
        else if (dtype == DTYPE_I32)
            ((int32_t *)samples)[i] = (int32_t)value;
        else
            ((float *)samples)[i] = (float)value;
    }
}

struct task task_for(gpuchunk_client *client, const char *device, gpuchunk_input input,
                     const void *samples) {
    return (struct task){
        .client = client,
        .device = device,
        .recipe = {METHOD_WINDOW, DTYPE_F32, {{32, 0.1, {1, LENGTH_LIMIT}, 0}}},
        .input = input,
        .samples = samples,
    };
}

void task_run(void *context) {
    struct task *task = context;
    const struct window_params *params = &task->recipe.params.window;
    if (!task->options) {
        must(gpuchunk_options_new("window", &task->options));
        must(gpuchunk_options_set_integer(task->options, "window", params->window));
        must(gpuchunk_options_set_integer(task->options, "min", params->lengths.min));
        must(gpuchunk_options_set_integer(task->options, "max", params->lengths.max));
        must(gpuchunk_options_set_device(task->options, task->device));
        must(gpuchunk_options_set_cuts(task->options, task->cuts));
        task->input.dtype = dtype_name(task->recipe.dtype);
    }
    gpuchunk_result_free(task->result);
    must(gpuchunk_run(task->client, task->options, &task->input, &task->result));
}

/* The plain rule's flags: from the direct kernel if the input is large and there is a GPU, or else
 * from the oracle, a stretch for each thread. */
static uint64_t *find_flags(const struct recipe *recipe, const void *samples, uint64_t length) {
    enum {
        STRETCH = 1 << 16
    };
    uint64_t *flags = calloc(bitmap_words(length), sizeof *flags);
    if (length > STRETCH && gpu_name()) {
        gpu_find_flags(recipe, samples, length, flags);
        return flags;
    }
    struct window_params params = recipe->params.window;
    params.lengths = (struct length_limits){1, LENGTH_LIMIT};
#pragma omp parallel for if (length > STRETCH)
    for (uint64_t begin = 0; begin < length; begin += STRETCH) {
        uint64_t first = begin - (begin > 0);
        uint64_t count = min_u64(length, begin + STRETCH + params.window) - first;
        double *values = malloc(count * sizeof *values);
        uint64_t *ends = malloc(count * sizeof *ends);
        load_doubles(recipe->dtype, samples, first, count, values);
        for (uint64_t k = oracle_window(values, count, &params, ends) - 1; k-- > 0;) {
            uint64_t flagged = first + ends[k] - 1;
            flags[flagged / WORD_BITS] |= (uint64_t)1 << flagged % WORD_BITS;
        }
        free(values);
        free(ends);
    }
    return flags;
}

/* The first flagged end from `least` on, or else `most`. */
static uint64_t next_end(const uint64_t *flags, uint64_t least, uint64_t most) {
    for (uint64_t i = least - 1; i < most; i += WORD_BITS - i % WORD_BITS) {
        uint64_t word = flags[i / WORD_BITS] >> i % WORD_BITS;
        if (word)
            return min_u64(most, i + (uint64_t)__builtin_ctzll(word) + 1);
    }
    return most;
}

static bool is_right(const struct task *task, const void *samples, uint64_t length, uint64_t first,
                     uint64_t count) {
    const struct length_limits *limits = &task->recipe.params.window.lengths;
    uint64_t *flags = find_flags(&task->recipe, samples, length);
    flags[(length - 1) / WORD_BITS] |= (uint64_t)1 << (length - 1) % WORD_BITS;
    bool ok = task->cuts == GPUCHUNK_CUTS_ENDS ||
              memcmp(flags, task->result->bitmap, bitmap_words(length) * sizeof *flags) == 0;
    uint64_t end = 0;
    for (uint64_t k = 0; ok && task->cuts == GPUCHUNK_CUTS_ENDS && (k < count || end < length);
         k++) {
        end = next_end(flags, end + limits->min, min_u64(length, end + limits->max));
        ok = k < count && task->result->ends[first + k] == end;
    }
    free(flags);
    return ok;
}

void task_finish(struct task *task) {
    const gpuchunk_result *result = task->result;
    const uint8_t *samples = task->samples;
    uint64_t first = 0;
    if (result->items != max_u64(1, task->input.items))
        die("the answer has %" PRIu64 " items", result->items);
    for (uint64_t i = 0; i < result->items; first += result->counts[i++]) {
        uint64_t size = task->input.items ? task->input.sizes[i] : task->input.size;
        if (!is_right(task, samples, size / dtype_size(task->recipe.dtype), first,
                      result->counts[i]))
            die("item %" PRIu64 " has the wrong cuts", i);
        samples += size;
    }
    gpuchunk_result_free(task->result);
    gpuchunk_options_free(task->options);
}

double task_time(struct task task, size_t runs) {
    double seconds = median_seconds(runs, task_run, &task);
    task_finish(&task);
    return seconds;
}
