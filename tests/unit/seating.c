#include "tests/unit/seating.h"

static struct seat taken[64];
static size_t taken_count;

static struct demand job_with(struct recipe *recipe, uint64_t window, int placement) {
    *recipe = window_recipe(DTYPE_F32, window);
    return (struct demand){{recipe, false}, placement, 64 * MIB};
}

struct demand usual_job(int placement) {
    static struct recipe recipe;
    return job_with(&recipe, 32, placement);
}

struct demand wide_job(int placement) {
    static struct recipe recipe;
    return job_with(&recipe, WINDOW_LIMIT, placement);
}

struct seat seat_take(struct demand demand, enum seat_mode mode) {
    struct seat seat = {0};
    struct error error = {ERROR_NONE, "it would block"};
    if (seat_find(&pool, &demand, mode, &seat, &error) != SEAT_FOUND)
        fail_msg("no seat: %s", error.message);
    assert_true(taken_count < COUNT_OF(taken));
    if (mode != SEAT_PREVIEW)
        taken[taken_count++] = seat;
    return seat;
}

void assert_seated(struct demand demand, int device) {
    assert_int_equal(seat_take(demand, SEAT_BLOCKING).device->number, device);
}

void assert_on_cpu_because(struct demand demand, const char *reason) {
    struct seat seat = seat_take(demand, SEAT_BLOCKING);
    assert_ptr_equal(seat.device, &pool.cpu);
    assert_contains(seat.reason, reason);
}

void assert_refused(struct demand demand, enum error_code code, const char *words) {
    struct seat seat;
    struct error error;
    assert_int_equal(seat_find(&pool, &demand, SEAT_BLOCKING, &seat, &error), SEAT_REFUSED);
    assert_error(&error, code, words);
}

void seats_leave(void) {
    while (taken_count > 0)
        seat_leave(&taken[--taken_count]);
}

int seats_leave_and_stop(void **state) {
    seats_leave();
    return rig_stop(state);
}
