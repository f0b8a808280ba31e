#include "tests/unit/unit.h"

#include "protocol/method.h"

void assert_contains(const char *text, const char *words) {
    if (!strstr(text, words))
        fail_msg("'%s' does not contain '%s'", text, words);
}

void assert_error(const struct error *error, enum error_code code, const char *words) {
    assert_contains(error->message, words);
    assert_string_equal(error_name(error->code), error_name(code));
}

void *allocate(uint64_t size) {
    void *memory = calloc(max_u64(size, 1), 1);
    if (!memory)
        abort();
    return memory;
}

void *exact_copy(const void *bytes, uint64_t size) {
    return memcpy(allocate(size), bytes, size);
}

uint64_t random_bits(uint64_t *seed) {
    return random_below(seed, UINT64_MAX);
}

struct recipe window_recipe(enum dtype dtype, uint64_t window) {
    struct recipe recipe;
    struct error error;
    assert_true(recipe_init(&recipe, "window", &error));
    assert_true(recipe_set_integer(&recipe, "window", window, &error));
    recipe.dtype = dtype;
    return recipe;
}
