/* cmocka, and what every unit test needs beside it. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "protocol/error.h"
#include "protocol/params.h"
#include "protocol/util.h"
#include "tests/methods/series.h"

#define TEST(name) static void name(void **state __attribute__((unused)))

void assert_contains(const char *text, const char *words);
void assert_error(const struct error *error, enum error_code code, const char *words);

/* Zeroed, and never null. */
void *allocate(uint64_t size) __attribute__((returns_nonnull));
/* A copy with nothing after it, so that a sanitizer sees any read past its end. */
void *exact_copy(const void *bytes, uint64_t size) __attribute__((returns_nonnull));

uint64_t random_bits(uint64_t *seed);

/* The defaults, but for the type and the window. */
struct recipe window_recipe(enum dtype dtype, uint64_t window);
