#include "client/cli/input/number.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>

#include "protocol/util.h"

#define DIGITS "0123456789"
#define MINUS_SIGN "\xe2\x88\x92"
#define NO_BREAK_SPACE "\xc2\xa0"
#define NARROW_SPACE "\xe2\x80\xaf"
#define EURO_SIGN "\xe2\x82\xac"
#define POUND_SIGN "\xc2\xa3"
#define EXACT_LIMIT 0x1p53

enum {
    NUMBER_LIMIT = 1100, /* any double, written out in full */
    GROUP_SIZE = 3,
};

static bool is_missing(struct field field) {
    /* Letter case counts, since Na is sodium. strtod knows NaN too, but is slow. */
    static const char *const words[] = {"NaN",  "nan",  "NA",   "N/A",  "n/a",
                                        "#N/A", "<NA>", "NULL", "null", "None"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (field.size == strlen(words[i]) && memcmp(field.text, words[i], field.size) == 0)
            return true;
    return false;
}

static const char *find_separator(const char *text, char mark) {
    const char *const separators[] = {mark == '.' ? "," : ".", "'", " ", NO_BREAK_SPACE,
                                      NARROW_SPACE};
    for (size_t i = 0; i < COUNT_OF(separators); i++)
        if (strncmp(text, separators[i], strlen(separators[i])) == 0)
            return separators[i];
    return NULL;
}

static void join_groups(char *digits, char mark) {
    size_t lead = strspn(digits, DIGITS);
    const char *separator = find_separator(digits + lead, mark);
    if (!separator || lead == 0 || lead > GROUP_SIZE || digits[0] == '0')
        return;
    size_t size = strlen(separator);
    for (char *at = digits + lead;
         strncmp(at, separator, size) == 0 && strspn(at + size, DIGITS) == GROUP_SIZE;
         at += GROUP_SIZE)
        memmove(at, at + size, strlen(at + size) + 1);
}

/* Spells the field as C does. */
static bool respell(struct field field, struct notation notation, char text[NUMBER_LIMIT + 1]) {
    if (field.size == 0 || field.size > NUMBER_LIMIT || isspace((uint8_t)field.text[0]))
        return false;
    *(char *)mempcpy(text, field.text, field.size) = '\0';
    if (strncmp(text, MINUS_SIGN, strlen(MINUS_SIGN)) == 0) {
        text[0] = '-';
        memmove(text + 1, text + strlen(MINUS_SIGN), field.size + 1 - strlen(MINUS_SIGN));
    }
    if (notation.has_group)
        join_groups(text + (text[0] == '-' || text[0] == '+'), notation.mark);
    if (notation.mark != '.' && strchr(text, '.'))
        return false;
    char *mark = strchr(text, notation.mark);
    if (mark)
        *mark = '.';
    return true;
}

enum verdict number_read_unusual_real(struct field field, struct notation notation, double *value) {
    *value = NAN;
    if (is_missing(field))
        return NUMBER_GOOD;
    char text[NUMBER_LIMIT + 1];
    if (!respell(field, notation, text))
        return NUMBER_BAD;
    if (read_plain_real(text, strlen(text), '.', value))
        return NUMBER_GOOD;
    char *end;
    errno = 0;
    *value = strtod(text, &end);
    return *end ? NUMBER_BAD : errno == ERANGE && isinf(*value) ? NUMBER_TOO_LARGE : NUMBER_GOOD;
}

enum verdict number_read_integer(struct field field, struct notation notation, int64_t *value) {
    if (read_plain_integer(field.text, field.size, value))
        return NUMBER_GOOD;
    /* pandas writes 3.0 in a column that has an empty cell, R 1e+05, and NumPy 19 digits. */
    double real;
    if (read_plain_real(field.text, field.size, notation.mark, &real) && fabs(real) < EXACT_LIMIT) {
        *value = (int64_t)real;
        return real == (double)*value ? NUMBER_GOOD : NUMBER_BAD;
    }
    char text[NUMBER_LIMIT + 1];
    if (!respell(field, notation, text))
        return NUMBER_BAD;
    char *end;
    errno = 0;
    *value = strtoll(text, &end, 10);
    if (!*end)
        return errno == ERANGE ? NUMBER_TOO_LARGE : NUMBER_GOOD;
    /* Past 2^53 a double would round the digits. */
    long double wide = strtold(text, &end);
    if (*end || errno != 0 || !isfinite(wide) || wide != floorl(wide))
        return NUMBER_BAD;
    if (fabsl(wide) >= 0x1p63L)
        return NUMBER_TOO_LARGE;
    *value = (int64_t)wide;
    return NUMBER_GOOD;
}

bool number_fits(struct field field, struct notation notation) {
    return number_read_real(field, notation, &(double){0}) != NUMBER_BAD;
}

bool number_is_possible(struct field field) {
    return number_fits(field, (struct notation){'.', true}) ||
           number_fits(field, (struct notation){',', true});
}

bool number_has_symbol(struct field field) {
    static const char *const symbols[] = {"%", "$", EURO_SIGN, POUND_SIGN};
    bool has_digit = false;
    bool has_symbol = false;
    for (const char *at = field.text; at < field.text + field.size; at++) {
        if (isalpha((uint8_t)*at))
            return false;
        has_digit |= isdigit((uint8_t)*at) != 0;
        for (size_t i = 0; i < COUNT_OF(symbols); i++)
            has_symbol |= strncmp(at, symbols[i], strlen(symbols[i])) == 0;
    }
    return has_digit && has_symbol;
}
