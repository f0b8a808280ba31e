/* The gear scan on the CPU. */
#pragma once

#include "gpu/cdc/rule.h"

/* Adds the segment's marks to maps whose summaries were cleared. */
void cdc_scan(const struct cdc_rule *rule, const struct mark_map *maps,
              const struct cdc_segment *segment);
