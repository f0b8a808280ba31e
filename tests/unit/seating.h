/* Asks the rig's pool for seats, as jobs would. */
#pragma once

#include "tests/unit/rig.h"

/* Enough for the default window, but not for the widest. */
#define SCARCE_MEMORY (12 * MIB)

/* Lists a test that takes seats. It need not leave them. */
#define SEATED(test) cmocka_unit_test_teardown(test, seats_leave_and_stop)

/* A job that is worth a GPU, though not worth starting CUDA for. */
struct demand usual_job(int placement);
/* The same with the widest window, which needs the most memory. */
struct demand wide_job(int placement);

struct seat seat_take(struct demand demand, enum seat_mode mode);
void assert_seated(struct demand demand, int device);
void assert_on_cpu_because(struct demand demand, const char *reason);
void assert_refused(struct demand demand, enum error_code code, const char *words);

void seats_leave(void);
int seats_leave_and_stop(void **state);
