/* Reads a piece as the protocol's page describes it. */
#pragma once

#include "gpu/piece.h"

/* `is_end` has a flag for each element covered, item after item. Returns how many those are. */
uint64_t assert_piece_holds(const struct piece *piece, enum cuts_form form, const bool *is_end);
