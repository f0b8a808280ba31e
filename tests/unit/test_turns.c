/* Who gets the next tile. */
#include "daemon/scheduler/queue.h"
#include "tests/unit/clients.h"

static struct owner *start_huge(int client) {
    return owner_start((struct order){&clients[client], .length = 50000, .tile = 256});
}

static struct order small(int client) {
    return (struct order){&clients[client], .length = 1000, .is_small = true};
}

static void finish_all(struct owner **owners, size_t count) {
    unblock_workers();
    for (size_t i = 0; i < count; i++)
        assert_succeeds(owners[i]);
}

TEST(clients_take_turns_and_so_do_their_jobs) {
    block_workers();
    struct owner *jobs[4];
    for (int i = 0; i < 4; i++)
        jobs[i] = start_huge(i == 3);
    static const int order[] = {0, 3, 1, 3, 2, 3};
    for (size_t turn = 0; turn < 3 * COUNT_OF(order); turn++)
        assert_true(owner_leads(jobs[order[turn % COUNT_OF(order)]], next_turn()));
    finish_all(jobs, COUNT_OF(jobs));
}

TEST(a_huge_job_leaves_a_slot_for_a_small_one) {
    script_close_gate(0, CALL_TILE);
    struct owner *huge = start_huge(0);
    script_await(0, CALL_TILE, GPU_SLOTS - 2);
    for (int client = 0; client < 2; client++) {
        struct owner *other = owner_start(small(client));
        int tile = GPU_SLOTS - 1 + client;
        assert_true(owner_leads(other, script_tile(0, tile)));
        script_let_through(0, CALL_TILE, tile);
        assert_succeeds(other);
    }
    script_open_gate(0, CALL_TILE);
    assert_succeeds(huge);
}

TEST(small_jobs_that_wait_together_share_a_tile) {
    block_workers();
    struct owner *jobs[20];
    for (int i = 0; i < 20; i++) {
        struct order order = small(i % 3);
        order.length = 97 * (uint64_t)i;
        order.items = 1 + i % 2;
        order.is_strict = i % 4 == 0;
        order.params.lengths = (struct length_limits){3, 20};
        jobs[i] = owner_start(order);
    }
    assert_int_equal(next_turn().segment_count, 30);
    finish_all(jobs, COUNT_OF(jobs));
    assert_int_equal(script_calls(0, CALL_TILE), GPU_SLOTS + 1);
}

TEST(a_tile_takes_a_bounded_number_of_jobs) {
    block_workers();
    struct owner *jobs[JOBS_PER_TILE + 5];
    for (size_t i = 0; i < COUNT_OF(jobs); i++)
        jobs[i] = owner_start(small(0));
    assert_int_equal(next_turn().segment_count, JOBS_PER_TILE);
    assert_int_equal(next_turn().segment_count, 5);
    finish_all(jobs, COUNT_OF(jobs));
}

TEST(jobs_that_differ_do_not_share) {
    block_workers();
    struct order orders[] = {small(0), small(0), small(1), small(2), small(2)};
    orders[1].params.threshold = 0.3;
    orders[2].form = CUTS_COUNT;
    orders[3].is_small = false;
    orders[4].residence = IN_DEVICE_MEMORY;
    struct owner *jobs[COUNT_OF(orders)];
    for (size_t i = 0; i < COUNT_OF(jobs); i++)
        jobs[i] = owner_start(orders[i]);
    for (size_t i = 0; i < COUNT_OF(jobs); i++)
        assert_int_equal(next_turn().segment_count, 1);
    finish_all(jobs, COUNT_OF(jobs));
}

TEST(no_direct_copy_spans_two_pinned_jobs) {
    block_workers();
    struct order pinned = small(0);
    pinned.residence = IN_PINNED_MEMORY;
    struct owner *jobs[] = {owner_start(pinned), owner_start(pinned)};
    struct seen_tile tile = next_turn();
    assert_int_equal(tile.first.residence, IN_PINNED_MEMORY);
    assert_int_equal(tile.last.residence, IN_PAGEABLE_MEMORY);
    finish_all(jobs, COUNT_OF(jobs));
}

TEST(a_job_that_does_not_fit_a_shared_tile_goes_on_in_its_own) {
    block_workers();
    struct owner *jobs[2];
    for (int i = 0; i < 2; i++) {
        struct order order = small(i);
        order.tile = 1500;
        order.params.lengths.min = 50;
        jobs[i] = owner_start(order);
    }
    assert_int_equal(next_turn().segment_count, 2);
    assert_int_equal(next_turn().first.begin, 1500 - round_up(1000, WORD_BITS));
    finish_all(jobs, COUNT_OF(jobs));
}

TEST(a_lone_small_job_waits_for_no_company) {
    script_close_gate(0, CALL_TILE);
    struct owner *jobs[3];
    for (int i = 0; i < 3; i++) {
        jobs[i] = owner_start(small(i));
        assert_int_equal(script_tile(0, i).segment_count, 1);
    }
    script_open_gate(0, CALL_TILE);
    for (int i = 0; i < 3; i++)
        assert_succeeds(jobs[i]);
}

static bool is_paused(const struct owner *owner) {
    pthread_mutex_lock(&scheduler.lock);
    bool is_paused = owner->job.running == 0 && !owner->job.customer->flows[0].is_queued;
    pthread_mutex_unlock(&scheduler.lock);
    return is_paused;
}

TEST(uncollected_results_pause_only_their_client) {
    /* Each element is a chunk, so its results are 24 MiB. */
    struct owner *unread = owner_start((struct order){&clients[0], .params = {1, .lengths.max = 1},
                                                      .sample = alternate, .length = 3 << 20,
                                                      .tile = 1 << 16, .is_strict = true});
    while (!is_paused(unread))
        owner_await_news(unread);
    int tiles = script_calls(0, CALL_TILE);
    assert_in_range(tiles, 32, 32 + GPU_SLOTS);
    struct owner *behind = owner_start(small(0));
    assert_succeeds(owner_start(small(1)));
    assert_int_equal(script_calls(0, CALL_TILE), tiles + 1);
    assert_true(is_paused(behind));
    assert_succeeds(unread);
    assert_succeeds(behind);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_CLIENTS(clients_take_turns_and_so_do_their_jobs),
        WITH_CLIENTS(a_huge_job_leaves_a_slot_for_a_small_one),
        WITH_CLIENTS(small_jobs_that_wait_together_share_a_tile),
        WITH_CLIENTS(a_tile_takes_a_bounded_number_of_jobs),
        WITH_CLIENTS(jobs_that_differ_do_not_share),
        WITH_CLIENTS(no_direct_copy_spans_two_pinned_jobs),
        WITH_CLIENTS(a_job_that_does_not_fit_a_shared_tile_goes_on_in_its_own),
        WITH_CLIENTS(a_lone_small_job_waits_for_no_company),
        WITH_CLIENTS(uncollected_results_pause_only_their_client),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
