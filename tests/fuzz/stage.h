/* The daemon without its listeners, and with a scripted GPU. Its one loop runs on the fuzzer's
 * thread, so it sees the input in just the splits that the fuzzer chose. */
#pragma once

#include <stdbool.h>

void stage_init(void);

/* Returns the client's end of a new connection. */
int stage_connect(bool is_local);

/* One turn of the loop, which does not wait. */
void stage_turn(void);
/* Turns until no other thread works for a request, or a few milliseconds have passed. */
void stage_settle(void);

/* As if the connections had been silent for longer than any time-out. */
void stage_age(void);
/* As on a first signal to stop, or a second. */
void stage_drain(bool is_abort);

/* Once the clients have closed, waits for the daemon to hold nothing, and aborts if it never does.
 */
void stage_end(void);
