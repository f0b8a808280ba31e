#include "tests/unit/clients.h"

struct customer clients[CLIENT_COUNT];

static struct owner *blockers[GPU_SLOTS];
static int turns;

int clients_start(void **state) {
    (void)state;
    rig_start((struct pool_options){0}, GPUS(GPU(9, 0)));
    rig_probe();
    for (int i = 0; i < CLIENT_COUNT; i++)
        customer_init(&clients[i], &scheduler);
    return 0;
}

int clients_stop(void **state) {
    for (int i = 0; i < CLIENT_COUNT; i++)
        assert_int_equal(clients[i].uncollected_bytes, 0);
    return rig_stop(state);
}

void block_workers(void) {
    script_close_gate(0, CALL_TILE);
    for (int i = 0; i < GPU_SLOTS; i++)
        blockers[i] = owner_start((struct order){&clients[CLIENT_COUNT - 1], .length = 100});
    script_await(0, CALL_TILE, GPU_SLOTS - 1);
    turns = 0;
}

struct seen_tile next_turn(void) {
    script_let_through(0, CALL_TILE, turns);
    return script_tile(0, GPU_SLOTS + turns++);
}

void unblock_workers(void) {
    script_open_gate(0, CALL_TILE);
    for (int i = 0; i < GPU_SLOTS; i++)
        assert_succeeds(blockers[i]);
}

double alternate(uint64_t index) {
    return (double)(index % 2);
}
