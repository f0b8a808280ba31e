/* A job's cuts are right however its tiles fare: late, refused or without memory. */
#include "tests/unit/clients.h"

static double flat(uint64_t index) {
    (void)index;
    return 1;
}

TEST(selection_follows_the_input_when_tiles_finish_backwards) {
    /* With no marks, a wrong start never falls back into step. */
    static const struct order orders[] = {
        {clients, .params.lengths = {1, 37}, .sample = flat},
        {clients, .params.lengths = {1500, 2500}, .form = CUTS_BITMAP},
    };
    for (size_t i = 0; i < COUNT_OF(orders); i++) {
        script_restart_count();
        script_close_gate(0, CALL_TILE);
        struct order order = orders[i];
        order.tile = 1024;
        order.length = (GPU_SLOTS - 1) * order.tile;
        struct owner *owner = owner_start(order);
        script_await(0, CALL_TILE, GPU_SLOTS - 2);
        for (uint64_t end = order.length; end > 0; end -= order.tile) {
            assert_false(owner_collect(owner, UINT64_MAX));
            assert_int_equal(owner->pieces, 0);
            for (int tile = 0; tile < GPU_SLOTS - 1; tile++)
                if (script_tile(0, tile).first.end == end)
                    script_let_through(0, CALL_TILE, tile);
        }
        assert_succeeds(owner);
    }
}

TEST(a_tile_full_of_ties_is_cut_again) {
    for (int variant = 0; variant < 6; variant++) {
        script_restart_count();
        assert_succeeds(owner_start((struct order){
            clients, TIES, .params.lengths.max = variant % 2 ? 77 : 0, .length = 30000,
            .tile = 10000, .block = 25001, .form = (enum cuts_form)(variant % 3)}));
        assert_true(script_calls(0, CALL_TILE) > 15);
    }
}

TEST(a_refused_shared_tile_is_cut_again_for_each_job) {
    block_workers();
    struct owner *calm =
        owner_start((struct order){&clients[0], .params = {.window = 8, .threshold = 0.5},
                                   .length = 1000, .items = 3, .is_small = true});
    struct owner *tied =
        owner_start((struct order){&clients[1], TIES, .length = 10000, .is_small = true});
    assert_int_equal(next_turn().segment_count, 4);
    unblock_workers();
    assert_succeeds(calm);
    assert_succeeds(tied);
}

enum {
    DENSE_TILE = 2200000
};

static double flat_then_busy(uint64_t index) {
    return index < DENSE_TILE ? 1 : (double)(index % 2) * 100;
}

TEST(strict_ends_too_many_for_a_piece_are_selected_again) {
    struct owner *owner = owner_start(
        (struct order){clients, .params = {2, .lengths = {2, 1001}}, .sample = flat_then_busy,
                       .length = 2 * (uint64_t)DENSE_TILE, .tile = DENSE_TILE, .is_strict = true});
    while (!owner_collect(owner, UINT64_MAX))
        owner_await_news(owner);
    assert_in_range(owner->pieces, 3, 5);
    assert_succeeds(owner);
}

TEST(an_idle_stream_holds_no_memory_and_carries_on) {
    struct owner *stream = owner_open((struct order){
        clients, .params.lengths.min = 30, .length = 3000, .block = 2001, .is_stream = true});
    while (owner_feed(stream)) {
        owner_await_news(stream);
        assert_false(owner_collect(stream, UINT64_MAX));
        assert_int_equal(stream->covered, stream->fed / 2 - stream->job.tiler.traits.ahead);
        pool_maintain(&pool, UINT64_MAX, 0);
        script_end();
    }
    assert_succeeds(stream);
    assert_int_equal(script_calls(0, CALL_EQUIP), 3 * GPU_SLOTS);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_CLIENTS(selection_follows_the_input_when_tiles_finish_backwards),
        WITH_CLIENTS(a_tile_full_of_ties_is_cut_again),
        WITH_CLIENTS(a_refused_shared_tile_is_cut_again_for_each_job),
        WITH_CLIENTS(strict_ends_too_many_for_a_piece_are_selected_again),
        WITH_CLIENTS(an_idle_stream_holds_no_memory_and_carries_on),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
