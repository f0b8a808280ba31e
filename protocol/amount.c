#include "protocol/amount.h"

#include <stdlib.h>
#include <strings.h>

struct unit {
    const char *suffix;
    double factor;
};

static bool parse(const char *text, const struct unit *units, uint64_t *amount) {
    char *suffix = NULL;
    double number = strtod(text, &suffix);
    for (; suffix != text && units->suffix; units++) {
        double scaled = number * units->factor;
        if (strcasecmp(suffix, units->suffix) == 0 && scaled >= 0 && scaled <= 0x1p53) {
            *amount = (uint64_t)(2 * scaled + 1) / 2;
            return true;
        }
    }
    return false;
}

bool size_parse(const char *text, uint64_t *bytes) {
    static const struct unit units[] = {
        {"", 1},       {"B", 1},        {"K", 0x1p10},   {"KiB", 0x1p10}, {"kB", 1e3},
        {"M", 0x1p20}, {"MiB", 0x1p20}, {"MB", 1e6},     {"G", 0x1p30},   {"GiB", 0x1p30},
        {"GB", 1e9},   {"T", 0x1p40},   {"TiB", 0x1p40}, {"TB", 1e12},    {NULL, 0},
    };
    return parse(text, units, bytes);
}

bool duration_parse(const char *text, uint64_t *milliseconds) {
    static const struct unit units[] = {
        {"", 1e3}, {"ms", 1}, {"s", 1e3}, {"m", 6e4}, {"h", 3.6e6}, {NULL, 0},
    };
    return parse(text, units, milliseconds);
}
