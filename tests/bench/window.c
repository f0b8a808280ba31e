/* The input, the check and the rows of `window`. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "protocol/bitmap.h"
#include "protocol/load.h"
#include "tests/bench/bench.h"
#include "tests/bench/gpu.h"
#include "tests/window/oracle.h"

enum signal_kind {
    SIGNAL_BURSTS, /* unit noise about 100, with a spike every 3,000 samples on average */
    SIGNAL_TAIL,   /* noise whose variance is just short of the threshold, so cuts come by chance */
    SIGNAL_NOISE,  /* about 0: most samples are cut */
};

static void make_signal(enum signal_kind kind, enum dtype dtype, void *samples, uint64_t count) {
#pragma omp parallel for
    for (uint64_t i = 0; i < count; i++) {
        uint64_t bits = bits_at(i);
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

static void generate(void *input, uint64_t bytes) {
    make_signal(SIGNAL_BURSTS, DTYPE_F32, input, bytes / sizeof(float));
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

/* Checks the mean of every thousandth chunk of float32 in device memory. */
static bool has_right_means(const gpuchunk_result *result, const float *samples) {
    const double *means = gpuchunk_result_column(result, "mean")->data;
    bool ok = true;
    for (uint64_t k = 1; ok && k < result->count; k += 1000) {
        uint64_t length = result->ends[k] - result->ends[k - 1];
        float *chunk = malloc(length * sizeof *chunk);
        gpu_copy(chunk, samples + result->ends[k - 1], length * sizeof *chunk);
        double sum = 0;
        for (uint64_t i = 0; i < length; i++)
            sum += chunk[i];
        ok = fabs(sum / (double)length - means[k]) < 1e-9;
        free(chunk);
    }
    return ok;
}

static bool is_right(const struct task *task, const void *samples, uint64_t length, uint64_t item,
                     uint64_t first) {
    uint64_t count = task->result->counts[item];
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
    return ok && (!task->recipe.params.window.stats || has_right_means(task->result, samples));
}

static void measure_windows(struct task task) {
    static const uint32_t windows[] = {2,   3,    8,    15,   17,   47,    64,   256,
                                       500, 1000, 2048, 3000, 4096, 16384, 65536};
    for (size_t i = 0; i < COUNT_OF(windows); i++) {
        char what[64];
        (void)snprintf(what, sizeof what, "window %u", windows[i]);
        task.recipe.params.window.window = windows[i];
        show_resident("W2", what, task, windows[i] <= 4096 ? 1000 : 0);
    }
}

static void measure_peer(const float *samples) {
    static const uint32_t windows[] = {8, 32, 256, 4096};
    for (size_t i = 0; i < COUNT_OF(windows); i++) {
        char what[64];
        (void)snprintf(what, sizeof what, "peer: the direct kernel, window %u", windows[i]);
        uint64_t size = 256 * MIB;
        double seconds = gpu_time_direct_kernel(samples, size / sizeof(float), windows[i]);
        show("", what, (double)size / seconds / 1e9, "GB/s", 0, 0);
    }
}

static struct task refill(const struct resident *resident, enum signal_kind kind,
                          enum dtype dtype) {
    make_signal(kind, dtype, resident->host, LARGE / dtype_size(dtype));
    resident_refresh(resident);
    struct task task = resident->task;
    task.recipe.dtype = dtype;
    return task;
}

static void measure_variants(const struct resident *resident) {
    struct task task = resident->task;
    double plain = show_resident("W1", "4 GiB of float32 in device memory", task, 1500);
    task.recipe.params.window.stats = true;
    show_resident("W1", "with statistics", task, plain / 2);
    must(gpuchunk_buffer_new(task.client, 256 * MIB, &task.output));
    task.recipe.params.window.stats = false;
    plain = show_resident("W1", "into a shared buffer", task, 1500);
    task.recipe.params.window.stats = true;
    show_resident("W1", "into a shared buffer, with statistics", task, plain / 2);
    gpuchunk_buffer_free(task.output);
    task = resident->task;
    task.recipe.params.window.lengths = (struct length_limits){1000, 10000};
    show_resident("W1", "with min 1,000 and max 10,000", task, 0);
    show_resident("W1", "on noise that is cut by chance", refill(resident, SIGNAL_TAIL, DTYPE_F32),
                  1500);
    show_resident("W1", "int32", refill(resident, SIGNAL_BURSTS, DTYPE_I32), 1500);
    show_resident("W1", "float64", refill(resident, SIGNAL_BURSTS, DTYPE_F64), 0);
    task = refill(resident, SIGNAL_NOISE, DTYPE_F32);
    task.cuts = GPUCHUNK_CUTS_BITMAP;
    show_resident("W1", "most samples cut, as a bitmap", task, 0);
}

static void measure_dense_from_host(struct service *service, const struct ceilings *ceilings) {
    struct task task = task_on_buffer(&window_subject, service->client, "auto", LARGE);
    make_signal(SIGNAL_NOISE, DTYPE_F32, (void *)task.samples, LARGE / sizeof(float));
    task.cuts = GPUCHUNK_CUTS_BITMAP;
    show("W3", "noise from a shared buffer, as a bitmap", (double)LARGE / task_time(task, 5) / 1e9,
         "GB/s", AT_LEAST, 0.5 * ceilings->link / 1e9);
    gpuchunk_buffer_free(task.input.buffer);
}

static void own_rows(struct service *service, const struct ceilings *ceilings) {
    if (ceilings->has_gpu && (is_wanted("W1") || is_wanted("W2"))) {
        struct resident resident = resident_new(&window_subject, service->client);
        measure_peer(resident.task.samples);
        if (is_wanted("W2"))
            measure_windows(resident.task);
        if (is_wanted("W1"))
            measure_variants(&resident);
        resident_free(&resident);
    }
    if (ceilings->has_gpu && is_wanted("W3"))
        measure_dense_from_host(service, ceilings);
    if (is_wanted("C1")) {
        double peer = peer_figure("peer_window.py") / 1e6;
        struct task task = task_for(&window_subject, NULL, "cpu", (gpuchunk_input){0}, NULL);
        show("", "peer: bottleneck, one core", peer, "M samples/s", 0, 0);
        show("C1", "one core", task_rate_on_cpu(task, "1") / sizeof(float) / 1e6, "M samples/s",
             AT_LEAST, 10 * peer);
    }
}

const struct subject window_subject = {
    "window", DTYPE_F32, generate, is_right, 100000, 1024 * sizeof(float), own_rows,
};
