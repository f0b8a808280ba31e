/* The stages that FastCDC and Xet share. Describing leaves the digests in the first column. */
#pragma once

#include "gpu/cdc/format.h"

struct footprint cdc_cpu_footprint(const struct recipe *recipe);
bool cdc_cpu_mark(struct slot *slot, struct tile *tile, struct error *error);
bool cdc_cpu_select(struct slot *slot, struct tile *tile, union carry *carry, struct error *error);
bool cdc_cpu_describe(struct slot *slot, struct tile *tile, struct error *error);

struct footprint cdc_cuda_footprint(const struct recipe *recipe);
bool cdc_cuda_mark(struct slot *slot, struct tile *tile, struct error *error);
bool cdc_cuda_select(struct slot *slot, struct tile *tile, union carry *carry, struct error *error);
bool cdc_cuda_describe(struct slot *slot, struct tile *tile, struct error *error);
