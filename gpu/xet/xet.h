/* Xet's chunks and hashes, as hf-xet 1.1.10 and later compute them. */
#pragma once

#include "gpu/cdc/format.h"

void xet_format(const struct recipe *recipe, struct cdc_format *format);
struct traits xet_traits(const struct recipe *recipe);
extern const struct stages xet_on_cpu, xet_on_cuda;
