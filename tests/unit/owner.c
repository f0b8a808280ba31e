#include "tests/unit/owner.h"

#include <stdatomic.h>

#include "tests/unit/pieces.h"
#include "tests/window/oracle.h"

enum {
    ELEMENT_SIZE = sizeof(int16_t)
};

static void wake(struct job *job) {
    struct owner *owner = (struct owner *)job;
    owner->has_news = true;
    pthread_cond_signal(&owner->woken);
}

static struct recipe recipe_of(const struct window_params *given) {
    struct recipe recipe = window_recipe(DTYPE_I16, given->window ? given->window : 4);
    struct window_params *params = &recipe.params.window;
    params->threshold = given->threshold > 0 ? given->threshold : params->threshold;
    params->lengths.min = max_u64(given->lengths.min, 1);
    params->lengths.max = given->lengths.max ? given->lengths.max : LENGTH_LIMIT;
    return recipe;
}

static void make_input(struct owner *owner) {
    static atomic_uint_fast64_t series_made;
    const struct order *order = &owner->order;
    const struct recipe *recipe = &owner->job.recipe;
    uint64_t total = order->items * order->length;
    uint64_t seed = series_made++;
    struct series series = series_new(&seed, recipe, order->shape, total);
    for (uint64_t i = 0; order->sample && i < total; i++)
        ((int16_t *)series.elements)[i] = (int16_t)(series.values[i] = order->sample(i));
    owner->size = total * ELEMENT_SIZE;
    owner->bytes = allocate(owner->size);
    if (total > 0)
        memcpy(owner->bytes, series.elements, owner->size);
    owner->is_end = allocate(total);
    owner->table = allocate(2 * order->items * sizeof(uint64_t));
    uint64_t *ends = allocate(order->length * sizeof *ends);
    for (uint64_t item = 0; item < order->items; item++) {
        uint64_t first = item * order->length;
        uint64_t count =
            oracle_window(series.values + first, order->length, &recipe->params.window, ends);
        for (uint64_t k = 0; k < count; k++)
            owner->is_end[first + ends[k] - 1] = true;
        owner->table[item] = order->length * ELEMENT_SIZE;
        owner->table[order->items + item] = first * ELEMENT_SIZE;
    }
    free(ends);
    series_free(&series);
}

struct owner *owner_open(struct order order) {
    order.items = max_u64(order.items, 1);
    struct owner *owner = allocate(sizeof *owner);
    *owner = (struct owner){.order = order, .woken = PTHREAD_COND_INITIALIZER};
    struct job *job = &owner->job;
    struct recipe recipe = recipe_of(&order.params);
    job_init(job, order.customer, &recipe, order.form);
    make_input(owner);
    job->wake = wake;
    job->is_strict = order.is_strict;
    job->is_small = order.is_small;
    job->tiler.items = (struct items){
        order.items, owner->table, owner->table + order.items, owner->size, 1, order.is_stream};
    struct demand demand = {{&job->recipe, false}, order.placement, owner->size};
    if (seat_find(&pool, &demand, SEAT_BLOCKING, &job->seat, &owner->error) != SEAT_FOUND)
        fail_msg("%s", owner->error.message);
    if (order.tile)
        job->seat.room.positions = order.tile;
    job_start(job, NULL);
    return owner;
}

/* A block has its own memory if there are several, so that a sanitizer sees any late use. */
bool owner_feed(struct owner *owner) {
    uint64_t start = owner->fed - min_u64(owner->fed, tiler_overlap(&owner->job.tiler));
    uint64_t fresh = owner->order.block;
    owner->fed = fresh ? min_u64(owner->size, owner->fed + fresh) : owner->size;
    struct block *block = allocate(sizeof *block);
    block->view =
        (struct view){fresh ? exact_copy(owner->bytes + start, owner->fed - start) : owner->bytes,
                      start, start, owner->order.residence};
    job_add_block(&owner->job, block);
    job_fill_block(&owner->job, block, owner->fed);
    if (owner->fed == owner->size)
        job_end_input(&owner->job);
    return owner->fed < owner->size;
}

struct owner *owner_start(struct order order) {
    struct owner *owner = owner_open(order);
    while (owner_feed(owner))
        continue;
    return owner;
}

bool owner_leads(const struct owner *owner, struct seen_tile tile) {
    return (uintptr_t)tile.first.data - (uintptr_t)owner->bytes < owner->size;
}

void owner_await_news(struct owner *owner) {
    pthread_mutex_lock(&scheduler.lock);
    while (!owner->has_news)
        pthread_cond_wait(&owner->woken, &scheduler.lock);
    owner->has_news = false;
    pthread_mutex_unlock(&scheduler.lock);
}

static void free_blocks(const struct owner *owner, struct block_list *blocks) {
    for (struct block *block = TAILQ_FIRST(blocks), *next = NULL; block; block = next) {
        next = TAILQ_NEXT(block, link);
        if (owner->order.block)
            free((void *)block->view.data);
        free(block);
    }
}

static void take_piece(struct owner *owner, const struct piece *piece) {
    assert_int_equal(piece->item, owner->next.item);
    assert_int_equal(piece->start, owner->next.element);
    assert_false(owner->order.is_strict && owner->order.form == CUTS_ENDS && piece->is_bitmap);
    owner->covered += assert_piece_holds(piece, owner->order.form, owner->is_end + owner->covered);
    owner->pieces++;
    owner->next.item += piece->items - piece->has_more;
    owner->next.element = owner->covered - owner->next.item * owner->order.length;
}

bool owner_collect(struct owner *owner, uint64_t bytes) {
    struct harvest harvest;
    job_collect(&owner->job, bytes, &harvest);
    for (struct share *share = TAILQ_FIRST(&harvest.shares), *next = NULL; share; share = next) {
        next = TAILQ_NEXT(share, link);
        take_piece(owner, share->piece);
        free(share->piece);
        free(share);
    }
    free_blocks(owner, &harvest.blocks);
    if (harvest.error.code)
        owner->error = harvest.error;
    return harvest.has_ended && harvest.is_idle;
}

void owner_cancel(struct owner *owner) {
    job_fail(&owner->job, &(struct error){ERROR_CANCELLED, "cancelled"});
}

enum error_code owner_finish(struct owner *owner) {
    while (!owner_collect(owner, UINT64_MAX))
        owner_await_news(owner);
    enum error_code code = owner->error.code;
    if (!code) {
        assert_int_equal(owner->next.item, owner->order.items);
        assert_int_equal(owner->covered * ELEMENT_SIZE, owner->size);
    }
    struct block_list blocks;
    job_done(&owner->job, &blocks);
    free_blocks(owner, &blocks);
    pthread_cond_destroy(&owner->woken);
    free(owner->table);
    free(owner->bytes);
    free(owner->is_end);
    free(owner);
    return code;
}

void assert_succeeds(struct owner *owner) {
    assert_string_equal(error_name(owner_finish(owner)), "");
}
