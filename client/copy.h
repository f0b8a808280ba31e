/* Copies memory faster than one core can. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct copy {
    uint8_t *to;
    const uint8_t *from;
    size_t size;
};

/* Any threads that it starts have ended when it returns, and take no signal from outside. */
void copy_all(const struct copy *copies, size_t count);
