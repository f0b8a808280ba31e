/* What the libFuzzer targets share. */
#pragma once

#include <assert.h>
#include <stddef.h>
#include <stdint.h>

#ifdef NDEBUG
#error "The targets check with assert."
#endif

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
