/* The rows of `fastcdc` and `xet`. */
#include <string.h>

#include "tests/bench/bench.h"
#include "tests/cdc/oracle.h"

/* A little longer than the shortest chunk of either method. */
#define EARLY (16 * KIB + 128)

static void generate(void *input, uint64_t bytes) {
#pragma omp parallel for
    for (uint64_t i = 0; i < bytes / sizeof(uint64_t); i++)
        ((uint64_t *)input)[i] = bits_at(i);
}

/* Each chunk is checked from the end of the one before it, which threads can share. */
static bool is_right(const struct task *task, const void *input, uint64_t length, uint64_t item,
                     uint64_t first) {
    const gpuchunk_column *column = gpuchunk_result_column(task->result, "digest");
    const hash *digests = column ? (const hash *)column->data + first : NULL;
    const uint64_t *ends = task->result->ends + first;
    uint64_t count = task->result->counts[item];
    if (count == 0 || ends[count - 1] != length)
        return false;
    bool ok = true;
#pragma omp parallel for reduction(&& : ok) if (length > MIB)
    for (uint64_t i = 0; i < count; i++) {
        uint64_t start = i ? ends[i - 1] : 0;
        const uint8_t *data = (const uint8_t *)input + start;
        ok = ok && start < length &&
             start + oracle_chunk_length(&task->recipe, data, length - start) == ends[i] &&
             !oracle_refutes_digest(&task->recipe, data, ends[i] - start,
                                    digests ? &digests[i] : NULL);
    }
    column = gpuchunk_result_column(task->result, "file_hash");
    return ok && (!column || oracle_confirms_file_hash(digests, ends, count, 0,
                                                       (const hash *)column->data + item));
}

static void repeat(uint8_t *bytes, uint64_t period) {
    for (uint64_t done = period; done < LARGE; done *= 2)
        memcpy(bytes + done, bytes, min_u64(done, LARGE - done));
}

static void write_text(uint8_t *bytes) {
#pragma omp parallel for
    for (uint64_t i = 0; i < LARGE; i++)
        bytes[i] = (uint8_t) "eetaoinshrdl   \n"[bits_at(i / 16) >> i % 16 * 4 & 15];
}

static bool cuts_early(const struct task *task, const uint8_t *bytes, int chunks) {
    for (uint64_t length; chunks > 0; chunks--, bytes += length)
        if ((length = oracle_chunk_length(&task->recipe, bytes, EARLY)) == EARLY)
            return false;
    return true;
}

/* Finds 61 bytes that, repeated, end so many chunks in a row early. */
static void repeat_a_hit(const struct task *task, uint8_t *bytes, int chunks) {
    uint64_t draw = 0;
    do {
        for (uint64_t i = 0; i < (uint64_t)chunks * EARLY; i++)
            bytes[i] = i < 61 ? (uint8_t)bits_at(draw++) : bytes[i - 61];
    } while (!cuts_early(task, bytes, chunks));
    repeat(bytes, 61);
}

static void measure_textures(const struct resident *resident, struct task task, double target) {
    uint8_t *bytes = resident->host;
    repeat(bytes, 1000003);
    resident_refresh(resident);
    show_resident("X2", "a period of 1,000,003 bytes", task, target);
    repeat_a_hit(&task, bytes, 3);
    resident_refresh(resident);
    show_resident("X2", "a period of 61 bytes that holds a mark", task, target);
    if (task.recipe.method == METHOD_FASTCDC) {
        repeat_a_hit(&task, bytes, 1);
        resident_refresh(resident);
        show_resident("X2", "a period of 61 bytes that hits only after a restart", task, target);
    }
    memset(bytes, 0, LARGE);
    resident_refresh(resident);
    show_resident("X2", "zeros", task, target);
    write_text(bytes);
    resident_refresh(resident);
    show_resident("X2", "text", task, target);
}

static void measure_parameters(struct task task) {
    struct fastcdc_params *params = &task.recipe.params.fastcdc;
    params->digest = DIGEST_NONE;
    show_resident("X1", "with no digest", task, 0);
    params->digest = DIGEST_SHA256;
    show_resident("X1", "with SHA-256", task, 0);
    *params = (struct fastcdc_params){MIB, 4 * MIB, 16 * MIB, .level = 1};
    show_resident("X1", "the largest avg, 4 MiB", task, 0);
    *params = (struct fastcdc_params){64, 256, KIB, .level = 1};
    task.input.size = 256 * MIB;
    show_resident("X1", "the smallest avg, 256, on 256 MiB", task, 0);
}

static void measure_resident(const struct subject *subject, struct service *service) {
    struct resident resident = resident_new(subject, service->client);
    struct task task = resident.task;
    task.samples = resident.host;
    double rate = show_resident("X1", "4 GiB of random bytes in device memory", task, 400);
    if (is_wanted("X1") && task.recipe.method == METHOD_FASTCDC)
        measure_parameters(task);
    if (is_wanted("X2"))
        measure_textures(&resident, task, rate / 2);
    resident_free(&resident);
}

static void show_one_core(const char *what, struct task task, double target) {
    show("C2", what, task_rate_on_cpu(task, "1") / 1e6, "MB/s", AT_LEAST, target);
}

static double show_peer(const char *what, const char *command) {
    double rate = peer_figure(command) / 1e6;
    show("", what, rate, "MB/s", 0, 0);
    return rate;
}

static void fastcdc_rows(struct service *service, const struct ceilings *ceilings) {
    if (ceilings->has_gpu && (is_wanted("X1") || is_wanted("X2")))
        measure_resident(&fastcdc_subject, service);
    if (is_wanted("H2"))
        (void)show_peer("peer: pyfastcdc on every core, cuts only", "peer_cdc.py fastcdc all");
    if (!is_wanted("C2"))
        return;
    struct task task = task_for(&fastcdc_subject, NULL, "cpu", (gpuchunk_input){0}, NULL);
    show_one_core("one core, with BLAKE3", task, 0);
    task.recipe.params.fastcdc.digest = DIGEST_SHA256;
    show_one_core("one core, with SHA-256", task, 0);
    task.recipe.params.fastcdc.digest = DIGEST_NONE;
    show_one_core("one core, cuts only", task,
                  show_peer("peer: pyfastcdc, one core", "peer_cdc.py fastcdc"));
}

static void xet_rows(struct service *service, const struct ceilings *ceilings) {
    if (ceilings->has_gpu && (is_wanted("X1") || is_wanted("X2")))
        measure_resident(&xet_subject, service);
    if (is_wanted("H2"))
        (void)show_peer("peer: hf-xet on every core", "peer_cdc.py xet all");
    if (is_wanted("C2"))
        show_one_core("one core", task_for(&xet_subject, NULL, "cpu", (gpuchunk_input){0}, NULL),
                      1.5 * show_peer("peer: hf-xet, one core", "peer_cdc.py xet"));
}

const struct subject fastcdc_subject = {
    "fastcdc", DTYPE_U8, generate, is_right, 10000, 100 * KIB, fastcdc_rows,
};
const struct subject xet_subject = {
    "xet", DTYPE_U8, generate, is_right, 10000, 100 * KIB, xet_rows,
};
