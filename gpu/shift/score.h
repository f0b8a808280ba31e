/* The rule, part two: whether two adjacent windows differ, and the screen that spares most pairs
 * the question. The order of every operation is part of the rule. */
#pragma once

#include "gpu/shift/sketch.h"

enum {
    /* How many samples on each side help to place a change. */
    PLACING_REACH = 24
};

/* Squares below this are what underflow has left over. */
#define NEGLIGIBLE 0x1p-900

/* ln(1 + z) for z >= 0, at most 2e-7 short of it. Libraries differ in the last bit. */
HOST_DEVICE double shift_log1p(double z) {
    int exponent = z < 1 ? 0 : (int)(coarsen(1 + z) >> 20) - 1023;
    double excess = z < 1 ? z : (1 + z) * widen((coarse)(1023 - exponent) << 20) - 1;
    double s = excess / (2 + excess);
    double t = s * s;
    double series = 1 + t * (1. / 3 + t * (1. / 5 + t * (1. / 7 + t * (1. / 9 + t * (1. / 11)))));
    return exponent * M_LN2 + 2 * s * series;
}

/* What a pair must exceed to be worth scoring: the scores solved for the threshold, in the most
 * favourable case of full windows, no discount and no quantum. The 1% to spare is far more than all
 * rounding, the maths library's included, so no cut depends on these. */
struct screen {
    double level;                    /* the scatter between the windows over that within them */
    double spread, spread_of_halves; /* the variances' difference over their sum */
    double discount;                 /* with this much, no change of spread scores enough */
};

static inline double screen_for_spread(double window, double threshold) {
    return 0.99 * 1.25 * sqrt(-expm1(-threshold / window));
}

static inline struct screen screen_for(int window, double threshold) {
    /* The cap only lets more pairs pass, and keeps the product with a scatter finite. */
    struct screen screen = {0.99 * lesser(expm1(threshold / (2 * window - 2.5)), 1e12),
                            screen_for_spread(window, threshold),
                            screen_for_spread(0.5 * window, 0.25 * threshold),
                            1.01 * 2 * window * -log1p(-0.8 * 0.8) / threshold};
    return screen;
}

HOST_DEVICE bool spreads_differ(struct pair pair, double share) {
    /* In proportion to the variances. */
    double left = widen(pair.left.scatter) * pair.right_count;
    double right = widen(pair.right.scatter) * pair.left_count;
    return fabs(left - right) > share * (left + right);
}

/* The part that needs no halves. */
HOST_DEVICE bool screen_passes(struct screen screen, struct pair pair) {
    bool may_step = pair_between(pair) > screen.level * pair_within(pair);
    bool may_spread = spreads_differ(pair, screen.spread);
    return may_step | may_spread;
}

/* About 1 on white noise, and more where neighbours are alike. */
HOST_DEVICE double discount_for(struct pair pair, double roughness, int steps, int window) {
    double smoothness =
        2 * steps * pair_within(pair) / ((pair.left_count + pair.right_count - 2) * roughness);
    return lesser(greater(smoothness * smoothness, 1), window);
}

/* A finer screen, at the cost of a division, for the many pairs of smooth data that pass the first.
 * Counting the middle step's square, but not the step, gives no more than shift_discount. */
HOST_DEVICE bool screen_passes_discounted(struct screen screen, struct pair pair, int window) {
    double left = widen(pair.left.roughness);
    double least = discount_for(pair, left + widen(pair.right.roughness),
                                sketch_steps(pair.left) + sketch_steps(pair.right) - 1, window);
    least = left > NEGLIGIBLE ? least : 1;
    screen.level *= least;
    screen.spread = least < screen.discount ? screen.spread : NAN;
    return screen_passes(screen, pair);
}

/* `y` is the right window's first sample. The step to it is left out, or every large step of a
 * random walk would excuse itself. */
HOST_DEVICE double shift_discount(struct pair pair, const double *y, int window) {
    struct sketch middle = sketch_in_band(sketch_of_sample(y[-1], y[0]), sketch_band(pair.right));
    double roughness =
        widen(pair.left.roughness) + (widen(pair.right.roughness) - widen(middle.roughness));
    if (roughness <= NEGLIGIBLE)
        return 1;
    int steps = sketch_steps(pair.left) + sketch_steps(pair.right) - sketch_steps(middle);
    return discount_for(pair, roughness, steps, window);
}

/* The scatter between the windows, less what a straight trend would explain. */
HOST_DEVICE double shift_abrupt_scatter(struct pair pair, struct pair halves) {
    double rise = pair_rise(pair);
    double jump = 2 * pair_rise(halves) - rise;
    return (jump > 0) == (rise > 0) ? lesser(rise * rise, 0.8 * (jump * jump)) * pair_weight(pair)
                                    : 0;
}

HOST_DEVICE double shift_level_score(struct pair pair, double abrupt, double discount) {
    if (abrupt <= NEGLIGIBLE)
        return 0;
    return (pair.left_count + pair.right_count - 2.5) *
           shift_log1p(abrupt / (discount * pair_within(pair) + 1e-12 * abrupt));
}

HOST_DEVICE double shift_spread_score(struct pair pair, double discount) {
    double left = widen(pair.left.scatter) / pair.left_count;
    double right = widen(pair.right.scatter) / pair.right_count;
    if (left + right <= NEGLIGIBLE)
        return 0;
    /* The extra quarter and the quantum keep a constant window from scoring without limit. */
    double u = (left - right) / (1.25 * (left + right) + 0.5 * widen(pair_merge(pair).quantum));
    return 4 * pair_weight(pair) * discount / (discount * discount + 1) *
           shift_log1p(u * u / (1 - u * u));
}

/* How well the nearest samples fit their own side rather than the other. A score alone places a
 * change poorly, since it also moves with the samples at the windows' far ends. */
HOST_DEVICE double shift_placing(struct pair pair, const double *y, int window) {
    double left = widen(pair.left.scatter) / pair.left_count;
    double right = widen(pair.right.scatter) / pair.right_count;
    double least = 0.125 * (left + right) + 1e-6 * (pair_rise(pair) * pair_rise(pair));
    double left_precision = 1 / (left + least);
    double right_precision = 1 / (right + least);
    double log_ratio = shift_log1p(fabs(left - right) * greater(left_precision, right_precision));
    double bias = left > right ? log_ratio : -log_ratio;
    double factor = band_factor(sketch_band(pair.left));
    int reach = window < PLACING_REACH ? window : PLACING_REACH;
    double sum = 0;
    double weight = 0;
    for (int k = reach - 1; k >= 0; k--) {
        double favours_right[2];
        for (int side = 0; side < 2; side++) {
            double sample = y[side ? k : -1 - k] * factor;
            double off_left = sample - pair.left.mean;
            double off_right = sample - pair.right.mean;
            double evidence = off_left * off_left * left_precision -
                              off_right * off_right * right_precision + bias;
            favours_right[side] = isnan(sample) ? 0 : evidence;
        }
        weight += 1;
        sum += weight * (favours_right[1] - favours_right[0]);
    }
    return 0.2 * sum / weight;
}

/* The windows on both sides of a position, and their halves that touch it. */
struct surroundings {
    struct sketch left, right, left_half, right_half;
};

/* Whether the position of `y` is a candidate at this window, and if so how strong. */
HOST_DEVICE bool shift_is_candidate(struct surroundings around, const double *y, int window,
                                    double threshold, struct screen screen, double *strength) {
    int fewest = window < 16 ? 4 : window / 4;
    if (sketch_count(around.left) < fewest || sketch_count(around.right) < fewest ||
        sketch_count(around.left_half) == 0 || sketch_count(around.right_half) == 0)
        return false;
    struct pair pair = pair_of(around.left, around.right);
    struct pair halves =
        pair_of(sketch_in_band(around.left_half, sketch_band(pair.left)), around.right_half);
    double abrupt = shift_abrupt_scatter(pair, halves);
    bool may_step = abrupt > screen.level * pair_within(pair);
    bool may_spread =
        spreads_differ(pair, screen.spread) && spreads_differ(halves, screen.spread_of_halves);
    if (!may_step && !may_spread)
        return false;
    double discount = shift_discount(pair, y, window);
    double level = may_step ? shift_level_score(pair, abrupt, discount) : 0;
    double spread = may_spread ? shift_spread_score(pair, discount) : 0;
    /* A change of spread must show in the halves too, or it is not near. */
    if (spread > threshold &&
        4 * shift_spread_score(halves, shift_discount(halves, y, window / 2)) <= threshold)
        spread = 0;
    if (greater(level, spread) <= threshold)
        return false;
    *strength = greater(level, spread) + shift_placing(pair, y, window);
    return true;
}
