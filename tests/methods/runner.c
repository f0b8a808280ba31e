#include "tests/methods/runner.h"

#include <semaphore.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>
#ifdef HAVE_CUDA
#include <cuda_runtime_api.h>
#endif

#include "protocol/placement.h"
#include "protocol/results.h"

static struct pool pool;
static struct scheduler scheduler;
static sem_t news;

static void log_nothing(const char *format, ...) {
    (void)format;
}

void runner_start(void) {
    struct error error;
    struct pool_options options = {
        .driver = &cuda_driver, .devices = "0", .threads = 3, .log = log_nothing};
    assert_true(pool_init(&pool, &options, &error));
    scheduler_init(&scheduler, &pool);
    sem_init(&news, 0, 0);
}

void runner_stop(void) {
    scheduler_done(&scheduler);
    pool_done(&pool);
}

/* A GPU that is present but not valid fails the tests that need one. */
bool runner_has_gpu(void) {
    pool_probe(&pool);
    return pool.gpu_count > 0;
}

/* Copies have no spare byte, so that a memory checker sees any read past the end. */
static struct view place_input(const struct trial *trial, const void *data, uint64_t size) {
    struct view view = {data, 0, size, IN_PAGEABLE_MEMORY};
#ifdef HAVE_CUDA
    if (trial->venue >= ON_GPU_PINNED && size > 0) {
        void *copy = NULL;
        view.residence = trial->venue == ON_GPU_PINNED ? IN_PINNED_MEMORY : IN_DEVICE_MEMORY;
        assert_int_equal((trial->venue == ON_GPU_PINNED ? cudaMallocHost : cudaMalloc)(&copy, size),
                         cudaSuccess);
        assert_int_equal(cudaMemcpy(copy, data, size, cudaMemcpyDefault), cudaSuccess);
        assert_int_equal(cudaDeviceSynchronize(), cudaSuccess);
        view.data = copy;
    }
#else
    (void)trial;
#endif
    return view;
}

static void free_input(struct view view) {
#ifdef HAVE_CUDA
    if (view.residence != IN_PAGEABLE_MEMORY)
        (view.residence == IN_PINNED_MEMORY ? cudaFreeHost : cudaFree)((void *)view.data);
#else
    (void)view;
#endif
}

static void wake(struct job *job) {
    (void)job;
    sem_post(&news);
}

struct tally {
    const struct trial *trial;
    uint64_t *ends;
    uint64_t count, covered;
};

static void read_columns(const struct piece *piece, const struct tally *tally) {
    const struct trial *trial = tally->trial;
    struct columns columns = recipe_columns(&trial->recipe);
    const uint8_t *from = (const uint8_t *)(piece->payload + 2 * piece->items);
    for (size_t i = 0; i < columns.count; i++) {
        const struct column *column = &columns.each[i];
        uint64_t size = column_bytes(column, trial->form, piece->count, piece->items);
        uint64_t first = column->is_per_item ? piece->item : tally->count;
        if (trial->columns[i])
            memcpy((uint8_t *)trial->columns[i] + first * column->size, from, size);
        from += size;
    }
}

static void read_piece(const struct piece *piece, enum cuts_form form, struct tally *tally) {
    const uint64_t *cuts = piece_cuts(piece);
    for (uint64_t i = 0; i < piece->items; i++) {
        uint64_t count = piece->payload[i];
        uint64_t length = piece->payload[piece->items + i];
        uint64_t *ends = tally->ends + tally->count;
        if (piece->is_bitmap) {
            assert_int_equal(bitmap_to_ends(cuts, bitmap_words(length), tally->covered, ends),
                             count);
            cuts += bitmap_words(length);
        }
        for (uint64_t k = 0; !piece->is_bitmap && form != CUTS_COUNT && k < count; k++)
            ends[k] = *cuts++ + tally->covered - (i ? 0 : piece->start);
        tally->count += count;
        tally->covered += length;
    }
}

static void read_failures(const struct piece *piece, struct error *errors) {
    for (uint64_t i = 0; i < piece->failure_count; i++) {
        const struct item_failure *failure = &piece_failures(piece)[i];
        if (errors && !errors[failure->item].code)
            errors[failure->item] = failure->error;
        else
            fail_msg("an unexpected failure: %s", failure->error.message);
    }
}

static void collect(struct job *job, struct tally *tally) {
    struct harvest harvest;
    do {
        sem_wait(&news);
        job_collect(job, UINT64_MAX, &harvest);
        for (struct share *share = TAILQ_FIRST(&harvest.shares), *next; share; share = next) {
            next = TAILQ_NEXT(share, link);
            read_failures(share->piece, tally->trial->errors);
            read_columns(share->piece, tally);
            read_piece(share->piece, job->form, tally);
            free(share->piece);
            free(share);
        }
    } while (!harvest.has_ended || !harvest.is_idle);
    if (harvest.error.code)
        fail_msg("%s", harvest.error.message);
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the tally writes to `ends` */
uint64_t runner_run(const struct trial *trial, uint64_t *ends) {
    uint64_t count = trial->item_count;
    uint64_t *table = malloc(2 * count * sizeof *table);
    uint64_t size = 0;
    for (uint64_t i = 0; i < count; i++) {
        table[count + i] = size;
        size += table[i] = trial->lengths[i] * dtype_size(trial->recipe.dtype);
    }
    struct block block = {.view = place_input(trial, trial->data, size), .is_ready = true};
    struct demand demand = {{&trial->recipe, block.view.residence == IN_DEVICE_MEMORY},
                            trial->venue == ON_CPU ? PLACE_CPU : 0,
                            size};
    struct customer customer;
    struct job job;
    struct error error;
    customer_init(&customer, &scheduler);
    job_init(&job, &customer, &trial->recipe, trial->form);
    job.wake = wake;
    job.tiler.items = (struct items){count, table, table + count, size, 1, false};
    uint64_t elements = 0;
    for (uint64_t i = 0; i < count; i++)
        elements += tiler_length(&job.tiler, table[i]);
    struct view flags = place_input(trial, trial->flags, trial->flags ? elements : 0);
    job.tiler.flags = flags.data;
    if (seat_find(&pool, &demand, SEAT_BLOCKING, &job.seat, &error) != SEAT_FOUND)
        fail_msg("%s", error.message);
    if (trial->tile)
        job.seat.room.positions = min_u64(job.seat.room.positions, trial->tile);
    job_add_block(&job, &block);
    job_end_input(&job);
    job_start(&job, NULL);

    struct tally tally = {.trial = trial, .ends = ends};
    collect(&job, &tally);
    assert_int_equal(tally.covered, elements);
    struct block_list blocks;
    job_done(&job, &blocks);
    free_input(block.view);
    free_input(flags);
    free(table);
    return tally.count;
}
