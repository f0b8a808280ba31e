/* The `shift` method: a cut wherever the level or the spread changes abruptly. */
#pragma once

#include "gpu/stages.h"

struct traits shift_traits(const struct recipe *recipe);

extern const struct stages shift_on_cpu, shift_on_cuda;
