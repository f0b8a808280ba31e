/* Clients on their own threads mix every kind of job, while the pool's memory comes and goes. */
#include "tests/unit/clients.h"

enum {
    ROUNDS = 40,
    JOBS_AT_ONCE = 6
};

static struct order random_order(struct customer *client, uint64_t *seed) {
    struct order order = {client, TIES};
    if (random_below(seed, 4)) {
        order.sample = NULL;
        order.shape = (enum shape)random_below(seed, SHAPE_COUNT);
    }
    /* Few recipes, so that small jobs often match. */
    if (random_below(seed, 2))
        order.params.lengths = (struct length_limits){20, 150};
    order.form = random_below(seed, 2) ? CUTS_ENDS : (enum cuts_form)random_below(seed, 3);
    order.is_strict = random_below(seed, 2);
    order.placement = random_below(seed, 4) ? 0 : PLACE_CPU;
    order.is_small = random_below(seed, 2);
    order.is_stream = !order.is_small && random_below(seed, 2);
    order.items = order.is_stream ? 1 : 1 + random_below(seed, 3);
    order.length = random_below(seed, order.is_small ? 1500 : 12000);
    order.tile = 50 + random_below(seed, 8000);
    order.block = random_below(seed, 2) ? 100 + random_below(seed, 12000) : 0;
    return order;
}

static void run_round(struct customer *client, uint64_t *seed) {
    struct owner *jobs[JOBS_AT_ONCE];
    bool is_fed[JOBS_AT_ONCE] = {0};
    for (int i = 0; i < JOBS_AT_ONCE; i++)
        jobs[i] = owner_open(random_order(client, seed));
    for (int hungry = JOBS_AT_ONCE; hungry > 0;) {
        uint64_t i = random_below(seed, JOBS_AT_ONCE);
        if (!is_fed[i] && !owner_feed(jobs[i])) {
            is_fed[i] = true;
            hungry--;
        }
        (void)owner_collect(jobs[i], random_below(seed, 2000));
    }
    for (int i = 0; i < JOBS_AT_ONCE; i++) {
        bool cancels = random_below(seed, 6) == 0;
        if (cancels)
            owner_cancel(jobs[i]);
        assert_int_equal(owner_finish(jobs[i]), cancels ? ERROR_CANCELLED : ERROR_NONE);
        if (random_below(seed, 4) == 0)
            pool_maintain(&pool, UINT64_MAX, 0);
    }
}

static void *run_client(void *context) {
    struct customer *client = context;
    uint64_t seed = (uint64_t)(client - clients);
    for (int round = 0; round < ROUNDS; round++)
        run_round(client, &seed);
    return NULL;
}

TEST(every_answer_is_right) {
    pthread_t threads[CLIENT_COUNT];
    for (int i = 0; i < CLIENT_COUNT; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, run_client, &clients[i]), 0);
    for (int i = 0; i < CLIENT_COUNT; i++)
        pthread_join(threads[i], NULL);
}

int main(void) {
    const struct CMUnitTest tests[] = {WITH_CLIENTS(every_answer_is_right)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
