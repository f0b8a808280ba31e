/* Numbers in decimal. There may be billions of them, which printf and strtod are too slow for. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum {
    NUMBER_ROOM = 48, /* each writer may touch this many bytes, and returns the end of its text */
    GROUP = 10000,
    GROUP_DIGITS = 4,
};

/* Call before any writer. It fills the groups with 0000 to 9999. */
void decimal_init(void);
extern char decimal_groups[];

static inline char *put_number(char *at, uint64_t number) {
    size_t low[GROUP_DIGITS];
    size_t count = 0;
    for (; number >= GROUP; number /= GROUP)
        low[count++] = number % GROUP;
    size_t zeros = (size_t)(number < 1000) + (number < 100) + (number < 10);
    memcpy(at, &decimal_groups[number * GROUP_DIGITS + zeros], GROUP_DIGITS);
    at += GROUP_DIGITS - zeros;
    while (count > 0)
        at = mempcpy(at, &decimal_groups[low[--count] * GROUP_DIGITS], GROUP_DIGITS);
    return at;
}

/* The fewest digits that read back as the same value, which must be finite. */
char *put_real(char *at, double value);

/* These take only plain numbers, and leave the rest to strtod and strtoll. They may look past the
 * text, up to a NUL. `mark` stands for the decimal point. */
bool read_plain_real(const char *text, size_t size, char mark, double *value);
bool read_plain_integer(const char *text, size_t size, int64_t *value);
