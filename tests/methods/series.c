#include "tests/methods/series.h"

#include <float.h>
#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "protocol/util.h"

static uint64_t random_bits(uint64_t *state) {
    uint64_t z = *state += 0x9e3779b97f4a7c15;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return z ^ z >> 31;
}

uint64_t random_below(uint64_t *state, uint64_t limit) {
    return random_bits(state) % limit;
}

/* Mean 0, variance 1. */
static double noise(uint64_t *state) {
    double sum = 0;
    for (int i = 0; i < 3; i++)
        sum += (double)(random_bits(state) >> 11) * 0x1p-52 - 1;
    return sum;
}

/* Integers have no exponent bits. */
static const struct format {
    int bits, exponent_bits;
    bool is_signed;
} formats[DTYPE_COUNT] = {
    [DTYPE_I8] = {8, 0, true},    [DTYPE_U8] = {8, 0, false},   [DTYPE_I16] = {16, 0, true},
    [DTYPE_U16] = {16, 0, false}, [DTYPE_I32] = {32, 0, true},  [DTYPE_U32] = {32, 0, false},
    [DTYPE_I64] = {64, 0, true},  [DTYPE_U64] = {64, 0, false}, [DTYPE_F16] = {16, 5, true},
    [DTYPE_BF16] = {16, 8, true}, [DTYPE_F32] = {32, 8, true},  [DTYPE_F64] = {64, 11, true},
};

static int fraction_bits(struct format format) {
    return format.bits - 1 - format.exponent_bits;
}

static int bias(struct format format) {
    return (1 << (format.exponent_bits - 1)) - 1;
}

static double decode(struct format format, uint64_t raw) {
    int unused = 64 - format.bits;
    if (!format.exponent_bits)
        return format.is_signed ? (double)((int64_t)(raw << unused) >> unused)
                                : (double)(raw << unused >> unused);
    uint64_t unit = (uint64_t)1 << fraction_bits(format);
    uint64_t fraction = raw % unit;
    int exponent = (int)(raw / unit % (1U << format.exponent_bits));
    double size = exponent == 2 * bias(format) + 1
                      ? (fraction ? NAN : INFINITY)
                      : ldexp((double)(fraction + (exponent ? unit : 0)),
                              (exponent ? exponent : 1) - bias(format) - fraction_bits(format));
    return raw >> (format.bits - 1) & 1 ? -size : size;
}

/* Any nearby value will do, since the oracle is given what this decodes to. */
static uint64_t encode(struct format format, double value) {
    if (!format.exponent_bits) {
        double limit = ldexp(1, format.bits - format.is_signed);
        value = fmax(format.is_signed ? -limit : 0, fmin(round(value), nextafter(limit, 0)));
        return value < 0 ? (uint64_t)(int64_t)value : (uint64_t)value;
    }
    uint64_t sign = (uint64_t)(signbit(value) != 0) << (format.bits - 1);
    int exponent = value == 0 ? -bias(format) : ilogb(value);
    if (isnan(value) || exponent > bias(format))
        return sign | (uint64_t)(2 * bias(format) + 1) << fraction_bits(format) |
               (isnan(value) != 0);
    exponent = exponent < 1 - bias(format) ? 1 - bias(format) : exponent;
    return sign | (((uint64_t)(exponent + bias(format) - 1) << fraction_bits(format)) +
                   (uint64_t)ldexp(fabs(value), fraction_bits(format) - exponent));
}

struct style {
    enum shape shape;
    double threshold;
    double level, scale;
    uint64_t period, rarity;
    double previous;
};

/* A power of two within the type's range, often near an end of it. */
static double any_magnitude(uint64_t *state, struct format format) {
    int top = format.exponent_bits ? bias(format) : format.bits - 1;
    int bottom = format.exponent_bits ? 1 - top - fraction_bits(format) : 0;
    int span = top - bottom + 1;
    int step = (int)random_below(state, (uint64_t)(random_below(state, 2) ? span : span / 16 + 4));
    return ldexp(1, random_below(state, 2) ? top - step : bottom + step);
}

static double next_value(uint64_t *state, struct style *style, struct format format, uint64_t i) {
    static const double missing[] = {NAN, -NAN, INFINITY, -INFINITY};
    bool is_event = random_below(state, style->rarity) == 0;
    double level = style->level;
    switch (style->shape) {
    case SHAPE_BURSTS:
        return level + noise(state) * (is_event ? 100 : 1);
    case SHAPE_BORDERLINE:
        return style->scale + noise(state) * sqrt(style->threshold * style->scale);
    case SHAPE_QUANTISED:
        return (double)random_below(state, 2 + style->period % 11) - (level < 50);
    case SHAPE_ALTERNATING:
        return (double)(i % 2);
    case SHAPE_PERIODIC:
        return (double)(i / style->period % 2 ^ (is_event && level < 50));
    case SHAPE_PLATEAUS:
        return is_event ? (double)random_below(state, 4) * level - level : style->previous;
    case SHAPE_OFFSET:
        return style->scale + noise(state) * (is_event ? sqrt(style->scale) * 10 : level);
    case SHAPE_WALK:
        return style->previous + noise(state);
    case SHAPE_SCALED:
        return style->scale * (noise(state) / 3 + (level < 30) - (level > 70));
    case SHAPE_OUTLIERS:
        return noise(state) * (is_event ? any_magnitude(state, format) : 10) + level;
    case SHAPE_MISSING:
        return is_event ? missing[random_below(state, COUNT_OF(missing))] : noise(state) * level;
    default:
        return noise(state) * level;
    }
}

struct series series_new(uint64_t *state, const struct recipe *recipe, enum shape shape,
                         uint64_t length) {
    struct format format = formats[recipe->dtype];
    size_t size = (size_t)format.bits / 8;
    uint64_t window = recipe->params.window.window;
    struct series series = {length, malloc(length * size + !length),
                            malloc(length * sizeof(double) + 1)};
    struct style style = {.shape = shape, .threshold = recipe->params.window.threshold};
    style.level = (double)(1 + random_below(state, 100));
    style.scale = random_below(state, 2) ? any_magnitude(state, format) : style.level;
    style.period = 1 + random_below(state, 16);
    style.rarity = 2 + random_below(state, 4 * window + 100);
    for (uint64_t i = 0; i < length; i++) {
        style.previous = next_value(state, &style, format, i);
        uint64_t raw = shape == SHAPE_BITS ? random_bits(state) : encode(format, style.previous);
        memcpy((uint8_t *)series.elements + i * size, &raw, size);
        series.values[i] = decode(format, raw);
    }
    return series;
}

void series_free(struct series *series) {
    free(series->elements);
    free(series->values);
}
