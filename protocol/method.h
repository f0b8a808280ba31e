/* The table of methods. It drives validation, the wire, command-line options and help. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "protocol/error.h"
#include "protocol/params.h"

enum param_kind {
    PARAM_INTEGER, /* a uint64_t from `least` to `most` */
    PARAM_REAL,    /* a double strictly between `least` and `most` */
};

union param_value {
    uint64_t integer;
    double real;
};

struct param {
    const char *name;
    const char *help;
    enum param_kind kind;
    size_t offset; /* in union params */
    union param_value least, most, preset;
};

struct method {
    const char *name;
    const char *help;
    const struct param *params;
    size_t param_count;
    /* Checks what the ranges cannot: how the parameters relate. */
    bool (*check)(const union params *params, struct error *error);
};

extern const struct method methods[METHOD_COUNT];

/* Starts a recipe with the method's defaults. The caller sets the dtype. */
bool recipe_init(struct recipe *recipe, const char *method, struct error *error);

/* Each fails on an unknown name or a value out of range, and then leaves the recipe as it was. */
bool recipe_set_integer(struct recipe *recipe, const char *name, uint64_t value,
                        struct error *error);
bool recipe_set_real(struct recipe *recipe, const char *name, double value, struct error *error);
/* The value as users type it. */
bool recipe_set_text(struct recipe *recipe, const char *name, const char *text,
                     struct error *error);
/* Always fails: explains that `shown`, a value of the wrong type, does not suit the parameter. */
bool recipe_refuse(const struct recipe *recipe, const char *name, const char *shown,
                   struct error *error);

/* Call once every parameter is set. */
bool recipe_check(const struct recipe *recipe, struct error *error);

union param_value recipe_get(const struct recipe *recipe, const struct param *param);
bool recipe_equal(const struct recipe *a, const struct recipe *b);
