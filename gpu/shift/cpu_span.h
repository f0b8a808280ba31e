/* The CPU's vector code: the claims of one span. */
#pragma once

#include "gpu/cpu/isa.h"
#include "gpu/shift/rule.h"

enum {
    /* The odd part keeps the arrays from falling into the same cache sets. */
    SPAN_SAMPLES = 4 * SHIFT_WINDOW_LIMIT + 32
};

/* Entry i is for the window that begins at sample i. */
struct sketches {
    double mean[SPAN_SAMPLES];
    coarse scatter[SPAN_SAMPLES], roughness[SPAN_SAMPLES], quantum[SPAN_SAMPLES];
    uint32_t census[SPAN_SAMPLES];
};

struct span_scratch {
    double raw[SPAN_SAMPLES + 2 * SPIKE_REACH], despiked[SPAN_SAMPLES];
    struct sketches sizes[3]; /* in turn: half the window, the window, and twice it */
    uint8_t needs_care[SPAN_SAMPLES];
    /* Bitmaps: at the smaller windows, and at this one too. */
    uint32_t earlier_candidates[SPAN_SAMPLES / 32], candidates[SPAN_SAMPLES / 32];
};

struct shift_span {
    const struct recipe *recipe;
    const struct segment *segment;
    uint64_t first; /* the element at its first position */
    int count;
    int max_window; /* the recipe's, or less if the input is too short for that */
    claim *claims;
    struct span_scratch *scratch;
};

/* Returns how many pairs of windows it had to score. */
typedef uint64_t shift_span_claimer(const struct shift_span *span);
shift_span_claimer ISA_COPIES(shift_claim_span);
