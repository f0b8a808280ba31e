/* FastCDC 2020, as the `v2020` module of the Rust crate `fastcdc` cuts. */
#pragma once

#include "gpu/cdc/format.h"

void fastcdc_format(const struct recipe *recipe, struct cdc_format *format);
struct traits fastcdc_traits(const struct recipe *recipe);
extern const struct stages fastcdc_on_cpu, fastcdc_on_cuda;
