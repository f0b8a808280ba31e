/* The method `budget`, and what its back ends share on the host. */
#pragma once

#include "gpu/budget/rule.h"
#include "gpu/stages.h"

struct traits budget_traits(const struct recipe *recipe);
extern const struct stages budget_on_cpu, budget_on_cuda;

/* A chunk's cut, weight and active items. */
#define BUDGET_CHUNK_BYTES (sizeof(uint32_t) + 2 * sizeof(uint64_t))

struct budget_rule budget_rule_of(const struct recipe *recipe);

/* What the tile's first segment begins with. */
struct budget_carry budget_carry_in(const struct tile *tile, const union carry *carry);

/* Ends a selection, given each segment's report: sets the carry, the count and the faults. */
void budget_conclude(struct tile *tile, const struct budget_report *reports, union carry *carry);
