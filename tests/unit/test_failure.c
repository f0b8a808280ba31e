/* Jobs that are cancelled, and devices that fail under them. */
#include "tests/unit/clients.h"

enum {
    TILES = 12
};

static struct order chained(int client) {
    return (struct order){&clients[client], .params.lengths.min = 9,
                          .length = TILES * (uint64_t)500, .tile = 500};
}

static struct order small(int client) {
    struct order order = chained(client);
    order.length = 100;
    order.is_small = true;
    return order;
}

TEST(a_cancelled_job_is_not_idle_while_a_tile_reads_it) {
    script_close_gate(0, CALL_TILE);
    struct owner *owner = owner_start(chained(0));
    script_await(0, CALL_TILE, GPU_SLOTS - 2);
    int first = 0;
    for (int tile = 0; tile < GPU_SLOTS - 1; tile++) {
        if (script_tile(0, tile).first.begin == 0)
            first = tile;
        else
            script_let_through(0, CALL_TILE, tile);
    }
    /* The others were waiting for the first, and must not wait any longer. */
    owner_cancel(owner);
    owner_await_news(owner);
    assert_false(owner_collect(owner, UINT64_MAX));
    script_let_through(0, CALL_TILE, first);
    assert_int_equal(owner_finish(owner), ERROR_CANCELLED);
    assert_int_equal(script_calls(0, CALL_TILE), GPU_SLOTS - 1);
}

TEST(a_job_cancelled_in_the_queue_ends_at_once) {
    block_workers();
    struct owner *owner = owner_start(chained(0));
    owner_cancel(owner);
    assert_int_equal(owner_finish(owner), ERROR_CANCELLED);
    unblock_workers();
    assert_int_equal(script_calls(0, CALL_TILE), GPU_SLOTS);
}

TEST(cancelling_spares_the_others_in_a_shared_tile) {
    block_workers();
    struct owner *jobs[3];
    for (int i = 0; i < 3; i++)
        jobs[i] = owner_start(small(i));
    assert_int_equal(next_turn().segment_count, 3);
    owner_cancel(jobs[0]);
    owner_cancel(jobs[2]);
    unblock_workers();
    for (int i = 0; i < 3; i++)
        assert_int_equal(owner_finish(jobs[i]), i == 1 ? ERROR_NONE : ERROR_CANCELLED);
}

TEST(cancellation_may_race_completion) {
    for (int round = 0; round < 10 * TILES; round++) {
        script_restart_count();
        struct owner *owner = owner_start(chained(0));
        script_await(0, CALL_TILE, round % TILES);
        (void)owner_collect(owner, (uint64_t)round % 5 * 500);
        owner_cancel(owner);
        assert_int_equal(owner_finish(owner), ERROR_CANCELLED);
    }
}

TEST(whichever_tile_fails_the_job_does) {
    for (int round = 0; round < 2 * TILES; round++) {
        script_restart_count();
        script_fail(0, CALL_TILE, round / 2, ERROR_DEVICE_FAILED);
        struct order order = chained(0);
        order.params.lengths.min = round % 2 ? 9 : 1;
        enum error_code code = owner_finish(owner_start(order));
        assert_int_equal(code, ERROR_DEVICE_FAILED);
        assert_true(error_is_retryable(code));
        assert_not_valid(0, "scripted failure");
        pool_maintain(&pool, 0, UINT64_MAX);
    }
}

TEST(a_failed_device_takes_its_other_jobs_with_it) {
    struct owner *seated = owner_open(chained(1));
    script_fail(0, CALL_TILE, 0, ERROR_DEVICE_FAILED);
    assert_int_equal(owner_finish(owner_start(small(0))), ERROR_DEVICE_FAILED);
    assert_false(owner_feed(seated));
    assert_int_equal(owner_finish(seated), ERROR_DEVICE_FAILED);

    struct order again = chained(1);
    again.length = 100000;
    again.placement = PLACE_AUTO;
    assert_succeeds(owner_start(again));
    assert_int_equal(script_calls(0, CALL_TILE), 1);
}

TEST(running_out_of_memory_fails_jobs_but_not_the_device) {
    block_workers();
    struct owner *jobs[2];
    for (int i = 0; i < 2; i++)
        jobs[i] = owner_start(small(i));
    script_fail(0, CALL_TILE, GPU_SLOTS, ERROR_NO_MEMORY);
    assert_int_equal(next_turn().segment_count, 2);
    unblock_workers();
    for (int i = 0; i < 2; i++)
        assert_int_equal(owner_finish(jobs[i]), ERROR_NO_MEMORY);
    assert_succeeds(owner_start(chained(0)));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_CLIENTS(a_cancelled_job_is_not_idle_while_a_tile_reads_it),
        WITH_CLIENTS(a_job_cancelled_in_the_queue_ends_at_once),
        WITH_CLIENTS(cancelling_spares_the_others_in_a_shared_tile),
        WITH_CLIENTS(cancellation_may_race_completion),
        WITH_CLIENTS(whichever_tile_fails_the_job_does),
        WITH_CLIENTS(a_failed_device_takes_its_other_jobs_with_it),
        WITH_CLIENTS(running_out_of_memory_fails_jobs_but_not_the_device),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
