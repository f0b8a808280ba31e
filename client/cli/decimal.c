#include "client/cli/decimal.h"

#include <stdlib.h>

#include "protocol/util.h"

typedef unsigned __int128 uint128;

enum {
    FRACTION_BITS = 52,
    EXPONENT_BIAS = 1023,
    POWER_LIMIT = 343, /* of ten, either way */
    EXACT_POWER_LIMIT = 55,
    LIMBS = 18,
    DIGIT_LIMIT = 19, /* any this many fit in 64 bits */
};

char decimal_groups[(GROUP + 1) * GROUP_DIGITS];

void decimal_init(void) {
    for (size_t group = 0; group < GROUP; group++)
        for (size_t digit = GROUP_DIGITS, rest = group; digit-- > 0; rest /= 10)
            decimal_groups[group * GROUP_DIGITS + digit] = (char)('0' + rest % 10);
}

/* Powers of five and of ten have the same leading bits. */
static uint128 compute_power(int exponent) {
    uint64_t limbs[LIMBS] = {0};
    limbs[exponent < 0 ? LIMBS - 1 : 2] = 1;
    for (int step = 0; step < abs(exponent); step++) {
        uint128 carry = 0;
        for (int i = 0; exponent > 0 && i < LIMBS; i++, carry >>= 64)
            limbs[i] = (uint64_t)(carry += (uint128)limbs[i] * 5);
        for (int i = LIMBS; exponent < 0 && i-- > 0; carry = carry % 5 << 64)
            limbs[i] = (uint64_t)((carry += limbs[i]) / 5);
    }
    int top = LIMBS - 1;
    while (!limbs[top])
        top--;
    int zeros = __builtin_clzll(limbs[top]);
    return ((uint128)limbs[top] << 64 | limbs[top - 1]) << zeros |
           (uint128)limbs[top - 2] >> (64 - zeros);
}

/* The first 128 bits of 10^exponent. */
static inline uint128 power_of_ten(int exponent) {
    static uint128 known[2 * POWER_LIMIT + 1];
    uint128 *power = &known[exponent + POWER_LIMIT];
    if (!*power)
        *power = compute_power(exponent);
    return *power;
}

static int floor_log2_of_power(int exponent) {
    return exponent * 1741647 >> 19;
}

/* The product's first 128 of 192 bits. */
static uint128 multiply(uint128 power, uint64_t factor) {
    return (power >> 64) * factor + ((uint128)(uint64_t)power * factor >> 64);
}

/* Its first 64 bits, made odd if it is not exact. */
static uint64_t scale(uint128 power, uint64_t factor) {
    uint128 product = multiply(power, factor);
    return (uint64_t)(product >> 64) | ((uint64_t)product > 1);
}

/* Raffaello Giulietti's Schubfach: scaled so that the values that round to this double span 1 to 10
 * units, they hold at most one multiple of ten, and at least one whole number. */
static uint64_t shortest_digits(uint64_t bits, int *exponent) {
    uint64_t fraction = bits & ((1ULL << FRACTION_BITS) - 1);
    int biased = (int)(bits >> FRACTION_BITS);
    uint64_t quarters = 4 * (biased ? fraction | 1ULL << FRACTION_BITS : fraction);
    int binary = (biased ? biased : 1) - EXPONENT_BIAS - FRACTION_BITS;
    bool is_lopsided = fraction == 0 && biased > 1;

    /* log10(2) and log10(4/3), in 22 bits. */
    int decimal = (binary * 1262611 - (is_lopsided ? 524031 : 0)) >> 22;
    uint128 power = power_of_ten(-decimal) + (decimal > 0 || -decimal > EXACT_POWER_LIMIT);
    int shift = binary + floor_log2_of_power(-decimal) + 1;
    uint64_t least = scale(power, (quarters - 2 + is_lopsided) << shift) + fraction % 2;
    uint64_t middle = scale(power, quarters << shift);
    uint64_t most = scale(power, (quarters + 2) << shift) - fraction % 2;

    *exponent = decimal;
    uint64_t below = middle / 4;
    uint64_t round = below - below % 10;
    if (least <= 4 * round || 4 * (round + 10) <= most)
        return least <= 4 * round ? round : round + 10;
    if (least > 4 * below || 4 * (below + 1) > most)
        return below + (least > 4 * below);
    return below + (middle % 4 + below % 2 > 2);
}

char *put_real(char *at, double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    *at = '-';
    at += bits >> 63;
    bits &= INT64_MAX;
    if (bits == 0)
        return put_number(at, 0);

    /* Copies of a fixed size are single instructions, and what they overshoot is overwritten. */
    enum {
        COPY = 20
    };
    int exponent;
    char digits[NUMBER_ROOM] = {0};
    int count = (int)(put_number(digits, shortest_digits(bits, &exponent)) - digits);
    int point = count + exponent;
    int kept = count;
    while (digits[kept - 1] == '0')
        kept--;
    bool is_plain = point > -4 && point <= count;
    if (is_plain && point <= 0) {
        memcpy(at, "0.000", sizeof "0.000");
        memcpy(at + 2 - point, digits, COPY);
        return at + 2 - point + kept;
    }
    int whole = is_plain ? point : 1;
    memcpy(at, digits, COPY);
    at[whole] = '.';
    memcpy(at + whole + 1, digits + whole, COPY);
    at += kept > whole ? kept + 1 : whole;
    if (is_plain)
        return at;
    *at++ = 'e';
    *at++ = point > 0 ? '+' : '-';
    return put_number(at, (uint64_t)abs(point - 1));
}

/* Appends a word of text to the number, if it is all digits. They join in pairs, three times. */
static inline bool read_eight_digits(const char *at, uint64_t *number) {
    const uint64_t ones = UINT64_MAX / UINT8_MAX;
    uint64_t word;
    memcpy(&word, at, sizeof word);
    word ^= ones * '0';
    if ((word | (word + ones * (0x80 - 10))) & ones * 0x80)
        return false;
    word = (word * 10 + (word >> 8)) & 0x00ff00ff00ff00ff;
    word = (word * 100 + (word >> 16)) & 0x0000ffff0000ffff;
    *number = *number * 100000000 + (uint32_t)(word * 10000 + (word >> 32));
    return true;
}

/* Too many digits wrap around. */
static inline const char *read_digits(const char *at, const char *end, uint64_t *number) {
    while (end - at >= 8 && read_eight_digits(at, number))
        at += 8;
    for (; at < end && *at >= '0' && *at <= '9'; at++)
        *number = *number * 10 + (uint64_t)(*at - '0');
    return at;
}

static const char *skip_sign(const char *at) {
    return at + (*at == '-' || *at == '+');
}

bool read_plain_integer(const char *text, size_t size, int64_t *value) {
    uint64_t number = 0;
    const char *end = text + size;
    bool is_plain = size > 0 && size < DIGIT_LIMIT && read_digits(text, end, &number) == end;
    *value = (int64_t)number;
    return is_plain;
}

/* The bits of the double nearest to digits * 10^exponent, after Eisel and Lemire. The product is
 * only a few units of 2^-128 too low, so this fails only next to a tie, or out of the normal range.
 */
static bool round_product(uint64_t digits, int exponent, uint64_t *bits) {
    enum {
        REST_BITS = 127 - FRACTION_BITS,
        DOUBT = 4,
    };
    int zeros = __builtin_clzll(digits);
    uint128 product = multiply(power_of_ten(exponent), digits << zeros);
    int is_short = !(product >> 127);
    product <<= is_short;
    int biased = floor_log2_of_power(exponent) + 64 - zeros - is_short + EXPONENT_BIAS;
    uint128 half = (uint128)1 << (REST_BITS - 1);
    uint128 rest = product & (2 * half - 1);
    if (half - rest <= DOUBT || biased < 1 || biased >= 2 * EXPONENT_BIAS)
        return false;
    /* The leading bit lands in the exponent, and adds the 1 that is taken off. */
    *bits = ((uint64_t)(biased - 1) << FRACTION_BITS) + (uint64_t)(product >> REST_BITS) +
            (rest > half);
    return true;
}

/* The number lies between its first digits and those plus one, which mostly round alike. */
static bool round_long(const char *first, ptrdiff_t exponent, uint64_t *bits) {
    uint64_t digits = 0;
    const char *point = read_digits(first, first + DIGIT_LIMIT, &digits);
    (void)read_digits(point + 1, first + DIGIT_LIMIT + 1, &digits);
    uint64_t above;
    return labs(exponent) <= POWER_LIMIT && round_product(digits, (int)exponent, bits) &&
           round_product(digits + 1, (int)exponent, &above) && above == *bits;
}

bool read_plain_real(const char *text, size_t size, char mark, double *value) {
    static const double exact_powers[] = {1,   1e1, 1e2, 1e3,  1e4,  1e5, 1e6,
                                          1e7, 1e8, 1e9, 1e10, 1e11, 1e12};
    const char *end = text + size;
    const char *first = skip_sign(text);
    uint64_t digits = 0;
    const char *point = read_digits(first, end, &digits);
    const char *fraction = point + (*point == mark);
    const char *at = read_digits(fraction, end, &digits);
    ptrdiff_t count = (point - first) + (at - fraction);
    ptrdiff_t exponent = fraction - at;
    if (count == 0)
        return false;
    for (; count > DIGIT_LIMIT && (*first == '0' || *first == mark); first++)
        count -= *first == '0';
    if (*at == 'e' || *at == 'E') {
        const char *start = skip_sign(at + 1);
        uint64_t stated = 0;
        at = read_digits(start, end, &stated);
        if (at == start || at - start > 3)
            return false;
        exponent += start[-1] == '-' ? -(ptrdiff_t)stated : (ptrdiff_t)stated;
    }
    if (at != end)
        return false;
    uint64_t bits = 0;
    if (count > DIGIT_LIMIT) {
        if (!round_long(first, exponent + count - DIGIT_LIMIT, &bits))
            return false;
    } else if (digits >> FRACTION_BITS == 0 && exponent <= 0 &&
               -exponent < (ptrdiff_t)COUNT_OF(exact_powers)) {
        /* Both are exact, so the quotient is rounded once. */
        double quotient = (double)(int64_t)digits / exact_powers[-exponent];
        memcpy(&bits, &quotient, sizeof bits);
    } else if (labs(exponent) > POWER_LIMIT ||
               (digits != 0 && !round_product(digits, (int)exponent, &bits))) {
        return false;
    }
    bits |= (uint64_t)(*text == '-') << 63;
    memcpy(value, &bits, sizeof *value);
    return true;
}
