#include "tests/shift/oracle.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>

static const double negligible = 0x1p-900;

struct window {
    double n, mean, scatter, steps, roughness, quantum;
    int power; /* its samples were multiplied by 2^power */
};

struct verdict {
    bool is_gap_edge;
    int64_t window; /* 0 unless it is a candidate */
    double strength;
};

static double rounded_down(double value) {
    union {
        double value;
        uint64_t bits;
    } as = {value};
    as.bits &= ~(uint64_t)UINT32_MAX;
    return as.value;
}

static double logarithm_of_one_plus(double z) {
    int exponent = 1;
    if (z >= 1)
        z = 2 * frexp(1 + z, &exponent) - 1;
    double s = z / (2 + z);
    double series = 0;
    for (int odd = 11; odd > 0; odd -= 2)
        series = 1. / odd + s * s * series;
    return (exponent - 1) * M_LN2 + 2 * s * series;
}

static double despiked(const double *x) {
    const double *sides[] = {x - 4, x + 1};
    double low = NAN;
    double high = NAN;
    double range = NAN;
    for (int i = 0; i < 2; i++) {
        const double *four = sides[i];
        double least = fmin(fmin(four[0], four[1]), fmin(four[2], four[3]));
        double most = fmax(fmax(four[0], four[1]), fmax(four[2], four[3]));
        low = fmin(low, least);
        high = fmax(high, most);
        range = fmin(range, most - least);
    }
    return isnan(*x) ? NAN : fmax(low - 2 * range, fmin(*x, high + 2 * range));
}

static struct window single(const double *y) {
    struct window one = {.quantum = INFINITY, .power = 700};
    if (isnan(*y))
        return one;
    double size = fmax(fabs(y[0]), fabs(y[-1]));
    one.power -= 700 * ((size >= 0x1p-350) + (size >= 0x1p350));
    one.n = 1;
    one.mean = ldexp(*y, one.power);
    if (!isnan(y[-1])) {
        double step = one.mean - ldexp(y[-1], one.power);
        one.steps = 1;
        one.roughness = rounded_down(step * step);
        one.quantum = one.roughness > 0 ? one.roughness : INFINITY;
    }
    return one;
}

static struct window scaled_like(struct window a, struct window b) {
    for (; a.power > b.power; a.power -= 700) {
        a.mean = ldexp(a.mean, -700);
        double *squares[] = {&a.scatter, &a.roughness, &a.quantum};
        for (int i = 0; i < 3; i++)
            *squares[i] = rounded_down(ldexp(ldexp(*squares[i], -700), -700));
    }
    return a;
}

static struct window merged(struct window a, struct window b) {
    a = scaled_like(a, b);
    b = scaled_like(b, a);
    double share = b.n ? b.n / (a.n + b.n) : 0;
    double d = b.mean - a.mean;
    return (struct window){a.n + b.n,
                           a.mean + d * share,
                           rounded_down(a.scatter + b.scatter + d * d * (a.n * share)),
                           a.steps + b.steps,
                           rounded_down(a.roughness + b.roughness),
                           fmin(a.quantum, b.quantum),
                           a.power};
}

struct contrast {
    double n, h, d, within, vl, vr, k, r;
};

static struct contrast contrast(struct window a, struct window b, const double *y, int64_t w) {
    struct contrast c = {
        a.n + b.n,       a.n * (b.n / (a.n + b.n)), b.mean - a.mean, a.scatter + b.scatter,
        a.scatter / a.n, b.scatter / b.n,           .k = 1,          .r = 0};
    struct window across = scaled_like(single(y), a);
    double roughness = a.roughness + (b.roughness - across.roughness);
    if (roughness > negligible) {
        double root = 2 * (a.steps + b.steps - across.steps) * c.within / ((c.n - 2) * roughness);
        c.k = fmin((double)w, fmax(1, root * root));
    }
    if (c.vl + c.vr > negligible) {
        double u = (c.vl - c.vr) / (1.25 * (c.vl + c.vr) + fmin(a.quantum, b.quantum) / 2);
        c.r = 4 * c.h * c.k / (c.k * c.k + 1) * logarithm_of_one_plus(u * u / (1 - u * u));
    }
    return c;
}

static double evidence(struct contrast c, struct window a, struct window b, double sample) {
    if (isnan(sample))
        return 0;
    double f = (c.vl + c.vr) / 8 + 1e-6 * (c.d * c.d);
    double left = ldexp(sample, a.power) - a.mean;
    double right = ldexp(sample, a.power) - b.mean;
    double ratio = logarithm_of_one_plus(fabs(c.vl - c.vr) * (1 / (fmin(c.vl, c.vr) + f)));
    return left * left * (1 / (c.vl + f)) - right * right * (1 / (c.vr + f)) +
           (c.vl > c.vr ? ratio : -ratio);
}

/* The pointers are at the position. */
static void judge(const struct window *windows, const struct window *halves, const double *y,
                  int64_t w, double threshold, struct verdict *verdict) {
    struct window a = scaled_like(windows[-w], windows[0]);
    struct window b = scaled_like(windows[0], a);
    if (fmin(a.n, b.n) < fmax(4, (double)w / 4) || !halves[-w / 2].n || !halves[0].n)
        return;
    struct contrast c = contrast(a, b, y, w);
    struct contrast half =
        contrast(scaled_like(halves[-w / 2], a), scaled_like(halves[0], a), y, w / 2);
    double jump = fmax(0, (2 * half.d - c.d) * copysign(1, c.d));
    double between = c.h * fmin(c.d * c.d, 0.8 * (jump * jump));
    double score = 4 * half.r > threshold ? c.r : 0;
    if (between > negligible)
        score =
            fmax(score,
                 (c.n - 2.5) * logarithm_of_one_plus(between / (c.k * c.within + 1e-12 * between)));
    if (score <= threshold)
        return;
    int64_t reach = w < 24 ? w : 24;
    double sum = 0;
    for (int64_t j = reach; j > 0; j--)
        sum += (double)(reach + 1 - j) * (evidence(c, a, b, y[j - 1]) - evidence(c, a, b, y[-j]));
    verdict->window = w;
    verdict->strength = rounded_down(fmax(1, score + 0.2 * sum / (double)reach));
}

static bool is_overshadowed(const struct verdict *verdicts, int64_t n, int64_t i, int64_t w) {
    for (int64_t j = i < w / 2 ? 0 : i - w / 2 + 1; j < i + w / 2 && j < n; j++)
        if (verdicts[j].window && verdicts[j].window < w)
            return true;
    return false;
}

/* An array that may be indexed from -margin to n + margin. */
static void *with_margins(int64_t n, int64_t margin, size_t size) {
    char *whole = calloc((size_t)(n + 2 * margin), size);
    return whole + (size_t)margin * size;
}

/* `x` has `margin` missing samples beyond each end. */
static void find_candidates(const double *x, int64_t n, int64_t margin,
                            const struct shift_params *params, struct verdict *verdicts) {
    double *y = with_margins(n, margin, sizeof *y);
    struct window *windows = with_margins(n, margin, sizeof *windows);
    struct window *halves = with_margins(n, margin, sizeof *halves);
    for (int64_t i = -margin; i < n + margin; i++) {
        y[i] = i >= 0 && i < n ? despiked(x + i) : NAN;
        windows[i] = single(y + i);
    }
    for (int64_t w = 2; w <= (int64_t)params->max_window; w *= 2) {
        struct window *spent = halves;
        halves = windows;
        windows = spent;
        for (int64_t i = -margin; i + w <= n + margin; i++)
            windows[i] = merged(halves[i], halves[i + w / 2]);
        for (int64_t i = 1; i < n && w >= (int64_t)params->min_window; i++)
            if (!is_overshadowed(verdicts, n, i, w))
                judge(windows + i, halves + i, y + i, w, params->threshold, verdicts + i);
    }
    free(y - margin);
    free(windows - margin);
    free(halves - margin);
}

static void find_gaps(const double *x, int64_t n, struct verdict *verdicts) {
    for (int64_t start = 0, end = 0; start < n; start = ++end) {
        while (end < n && isnan(x[end]))
            end++;
        if (end - start >= 8) {
            verdicts[start].is_gap_edge = true;
            verdicts[end].is_gap_edge = true;
        }
    }
}

static bool is_cut(const struct verdict *verdicts, int64_t n, int64_t i) {
    struct verdict own = verdicts[i];
    if (own.is_gap_edge)
        return true;
    for (int64_t j = i - own.window + 1; j < i + own.window; j++) {
        if (j < 1 || j >= n || j == i)
            continue;
        struct verdict rival = verdicts[j];
        bool is_stronger = j < i ? rival.strength >= own.strength : rival.strength > own.strength;
        if (rival.is_gap_edge || (rival.window && rival.window < own.window) ||
            (rival.window == own.window && is_stronger))
            return false;
    }
    return own.window;
}

uint64_t oracle_shift(const double *x, uint64_t length, const struct shift_params *params,
                      uint64_t *ends) {
    int64_t n = (int64_t)length;
    int64_t margin = (int64_t)params->max_window;
    double *padded = with_margins(n, margin, sizeof *padded);
    for (int64_t i = -margin; i < n + margin; i++)
        padded[i] = i >= 0 && i < n && isfinite(x[i]) ? x[i] : NAN;
    struct verdict *verdicts = calloc(length + 1, sizeof *verdicts);
    find_gaps(padded, n, verdicts);
    find_candidates(padded, n, margin, params, verdicts);

    struct length_limits limits = params->lengths;
    uint64_t count = 0;
    for (uint64_t end = 1, start = 0; end <= length; end++)
        if (end == length || end - start == limits.max ||
            (end - start >= limits.min && is_cut(verdicts, n, (int64_t)end)))
            start = ends[count++] = end;
    free(padded - margin);
    free(verdicts);
    return count;
}
