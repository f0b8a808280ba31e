/* Extremes and moments of a stretch of samples, written once for any type `real`: float or double
 * in a kernel, a vector on the CPU. The includer defines it, with least, greatest, magnitude and
 * multiply_add, and so there is no include guard. */

/* The sums are of deviations from a pivot, one of the window's samples, so that a large offset
 * cancels no digits. */
struct moments {
    real low, high, sum, squares;
};

struct variance_test {
    real threshold, per_sample;
    real per_outer_sample;                           /* see calm_margin */
    real of_range_squared, of_size, of_pivot, floor; /* see struct window_bounds */
};

/* The parts of the test that depend on the pivot alone. */
struct pivot_terms {
    real offset, doubt;
};

/* Of no samples. Counting the pivot among the extremes does no harm, as it is in the window. */
MOMENTS_FUNCTION struct moments moments_start(real pivot, real zero) {
    struct moments none = {pivot, pivot, zero, zero};
    return none;
}

MOMENTS_FUNCTION struct moments moments_add(struct moments a, real pivot, real sample) {
    real deviation = sample - pivot;
    struct moments sum = {least(a.low, sample), greatest(a.high, sample), a.sum + deviation,
                          multiply_add(deviation, deviation, a.squares)};
    return sum;
}

/* Both have the same pivot. */
MOMENTS_FUNCTION struct moments moments_join(struct moments a, struct moments b) {
    struct moments sum = {least(a.low, b.low), greatest(a.high, b.high), a.sum + b.sum,
                          a.squares + b.squares};
    return sum;
}

/* The same `count` samples, about a pivot that is lower by `drop`. */
MOMENTS_FUNCTION struct moments moments_shift(struct moments a, real count, real drop) {
    real sum = multiply_add(count, drop, a.sum);
    struct moments moved = {a.low, a.high, sum, multiply_add(drop, a.sum + sum, a.squares)};
    return moved;
}

MOMENTS_FUNCTION struct pivot_terms pivot_terms_for(const struct variance_test *test, real pivot) {
    real mean_error = test->of_pivot * pivot;
    struct pivot_terms terms = {
        -test->threshold * pivot,
        multiply_add(mean_error, mean_error,
                     multiply_add(test->of_size, magnitude(pivot), test->floor)),
    };
    return terms;
}

/* variance - threshold * mean. NaN if the window holds one. */
MOMENTS_FUNCTION real variance_margin(const struct variance_test *test, struct pivot_terms terms,
                                      struct moments window) {
    real mean = window.sum * test->per_sample;
    return multiply_add(-mean, mean + test->threshold,
                        multiply_add(window.squares, test->per_sample, terms.offset));
}

/* How far the margin may be from the rule's. */
MOMENTS_FUNCTION real variance_doubt(const struct variance_test *test, struct pivot_terms terms,
                                     real range) {
    return multiply_add(range, multiply_add(range, test->of_range_squared, test->of_size),
                        terms.doubt);
}

/* Positive only if the variance test fails in each window of a run, given a stretch that holds them
 * all. No window deviates more from its mean than the stretch does from its own, or has a mean
 * below its least. */
MOMENTS_FUNCTION real calm_margin(const struct variance_test *test, struct pivot_terms terms,
                                  struct moments outer) {
    real deviations = multiply_add(-outer.sum, outer.sum * test->per_outer_sample, outer.squares);
    real doubt = variance_doubt(test, terms, outer.high - outer.low);
    return multiply_add(-deviations, test->per_sample, test->threshold * outer.low) - doubt - doubt;
}
