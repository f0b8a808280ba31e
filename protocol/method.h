/* The table of methods. It drives validation, the wire, command-line options and help. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "protocol/error.h"
#include "protocol/params.h"

enum param_kind {
    PARAM_INTEGER, /* a uint64_t from `least` to `most` */
    PARAM_REAL,    /* a double strictly between `least` and `most` */
    PARAM_FLAG,    /* a uint64_t that is 0 or 1; a boolean on the wire */
    PARAM_CHOICE,  /* a uint64_t that indexes `words`; a string on the wire */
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
    const char *const *words; /* ends with NULL */
};

enum input_kind {
    INPUT_NUMBERS,
    INPUT_INTEGERS,
    INPUT_BYTES, /* u8 */
};

enum column_kind {
    COLUMN_COUNT,    /* a uint64_t */
    COLUMN_REAL,     /* a double; NaN stands for no value */
    COLUMN_DIGEST,   /* bytes, spelled in hex */
    COLUMN_XET_HASH, /* bytes, spelled in hex as little-endian 64-bit words */
};

enum {
    COLUMN_LIMIT = 5
};

/* What a method says of each chunk, or of each item, beyond the cuts. */
struct column {
    const char *name;
    enum column_kind kind;
    uint32_t size; /* a multiple of 8 */
    bool is_per_item;
};

struct columns {
    const struct column *each;
    size_t count;
};

struct method {
    const char *name;
    const char *help;
    enum input_kind input;
    const struct param *params;
    size_t param_count;
    /* Checks what the ranges cannot: how the parameters relate. */
    bool (*check)(const union params *params, struct error *error);
    struct columns (*columns)(const union params *params);
};

extern const struct method methods[METHOD_COUNT];

enum {
    PARAM_WORDS_SIZE = 64
};
/* A choice's words, as a|b|c. */
void param_join_words(const struct param *param, char text[PARAM_WORDS_SIZE]);

/* Starts a recipe with the method's defaults. The caller sets the dtype. */
bool recipe_init(struct recipe *recipe, const char *method, struct error *error);

/* Each fails on an unknown name or a value out of range, and then leaves the recipe as it was. */
bool recipe_set_integer(struct recipe *recipe, const char *name, uint64_t value,
                        struct error *error);
bool recipe_set_real(struct recipe *recipe, const char *name, double value, struct error *error);
/* The value as users type it. */
bool recipe_set_text(struct recipe *recipe, const char *name, const char *text,
                     struct error *error);
bool recipe_set_flag(struct recipe *recipe, const char *name, bool value, struct error *error);
bool recipe_set_word(struct recipe *recipe, const char *name, const char *word,
                     struct error *error);
/* Always fails: explains that `shown`, a value of the wrong type, does not suit the parameter. */
bool recipe_refuse(const struct recipe *recipe, const char *name, const char *shown,
                   struct error *error);

/* Call once the dtype and every parameter are set. */
bool recipe_check(const struct recipe *recipe, struct error *error);

static inline struct columns recipe_columns(const struct recipe *recipe) {
    return methods[recipe->method].columns(&recipe->params);
}

/* The flag that gives a job a second input: a byte for each element, 1 if it is active, else 0. */
#define ACTIVE_PARAM "active"

static inline bool recipe_has_flags(const struct recipe *recipe) {
    return recipe->method == METHOD_BUDGET && recipe->params.budget.active;
}

union param_value recipe_get(const struct recipe *recipe, const struct param *param);
bool recipe_equal(const struct recipe *a, const struct recipe *b);
