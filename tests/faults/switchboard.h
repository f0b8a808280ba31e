/* A page that a test shares with the daemon, named by $SWITCHBOARD. The daemon counts the calls
 * from each call site there, and the test says which of them fail or hang. */
#pragma once

#include "gpu/driver.h"

/* injection.py has the same list. */
enum fault {
    FAULT_NONE,
    FAULT_MEMORY,
    FAULT_DEVICE,
    FAULT_HANG, /* the call waits until the test takes that back, and then succeeds */
};

/* Until this is called, nothing is counted or failed. */
void switchboard_open(void);

/* For a wrapper: counts the call, and says how it is to fail. */
#define FAULT_HERE(callee) switchboard_ask(callee, __builtin_return_address(0))
enum fault switchboard_ask(const char *callee, const void *site);

/* What memory is to be filled with before it is used, or -1. */
int switchboard_filler(void);

/* Each daemon defines this. It fills that much of the slot's memory on the device. */
void soil_device(struct slot *slot, int filler, uint64_t size);

/* Declares both of the linker's names for a function, and begins the wrapper's definition. */
#define WRAP(type, name, parameters) WRAP_EXPANDED(type, name, parameters)
#define WRAP_EXPANDED(type, name, parameters)                                                      \
    type __real_##name parameters;                                                                 \
    type __wrap_##name parameters;                                                                 \
    type __wrap_##name parameters
#define REAL(name) REAL_EXPANDED(name)
#define REAL_EXPANDED(name) __real_##name
