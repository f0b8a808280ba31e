/* The `window` method: a cut after each jump that opens a volatile window. */
#pragma once

#include "gpu/stages.h"

struct traits window_traits(const struct recipe *recipe);

extern const struct stages window_on_cpu, window_on_cuda;
