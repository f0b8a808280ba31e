/* The number in a cell. */
#pragma once

#include "client/cli/decimal.h"
#include "client/cli/input/fields.h"

union sample {
    double real;
    int64_t integer;
};

struct notation {
    char mark;      /* between the whole part and the fraction */
    bool has_group; /* thousands may be set apart */
};

enum verdict {
    NUMBER_GOOD,
    NUMBER_BAD,
    NUMBER_TOO_LARGE,
};

enum verdict number_read_unusual_real(struct field field, struct notation notation, double *value);

/* NaN, NA and the like are NaN. */
static inline enum verdict number_read_real(struct field field, struct notation notation,
                                            double *value) {
    return field.text[0] <= '9' && read_plain_real(field.text, field.size, notation.mark, value)
               ? NUMBER_GOOD
               : number_read_unusual_real(field, notation, value);
}

enum verdict number_read_integer(struct field field, struct notation notation, int64_t *value);

bool number_fits(struct field field, struct notation notation);
/* Whether it is a number in any notation. */
bool number_is_possible(struct field field);
/* Such as 5% or $5, which a spreadsheet shows for a number. */
bool number_has_symbol(struct field field);
