/* Reads a file as the command does, and aborts if what comes out contradicts itself. */
#pragma once

#include "client/cli/input/reading.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

void require(bool condition);
/* A pipe gives the same bytes by other paths. */
void drain(const uint8_t *data, size_t size, const struct reading *reading, bool is_piped);
