#include "client/cli/quote.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

/* A byte that is no part of a character stands as a lone surrogate, as in Python's file names. */
enum {
    STRAY_BYTES = 0xdc00
};

/* Returns the size of the UTF-8 character at `text`. */
static size_t read_character(const uint8_t *text, uint32_t *code) {
    static const uint32_t least[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    size_t size = text[0] < 0xc0 || text[0] >= 0xf8 ? 1
                  : text[0] < 0xe0                  ? 2
                  : text[0] < 0xf0                  ? 3
                                                    : 4;
    uint32_t value = text[0] & 0x7fU >> size;
    size_t found = 1;
    for (; found < size && (text[found] & 0xc0) == 0x80; found++)
        value = value << 6 | (text[found] & 0x3f);
    bool is_valid = size > 1 && found == size && value >= least[size] && value <= 0x10ffff &&
                    (value < 0xd800 || value > 0xdfff);
    *code = is_valid ? value : text[0] < 0x80 ? text[0] : (uint32_t)STRAY_BYTES + text[0];
    return is_valid ? size : 1;
}

static char *put_hex(char *at, uint32_t number, int digits) {
    while (digits-- > 0)
        *at++ = "0123456789abcdef"[number >> 4 * digits & 15];
    return at;
}

static char *put_character(char *at, enum format format, const uint8_t *bytes, size_t size,
                           uint32_t code) {
    if (format == FORMAT_CSV)
        return code == '"' ? stpcpy(at, "\"\"") : mempcpy(at, bytes, size);
    if (code == '\\' || (code == '"' && format == FORMAT_JSON))
        *at++ = '\\';
    bool is_stray = code >> 8 == STRAY_BYTES >> 8;
    bool is_reserved = code == 0xfffe || code == 0xffff; /* XML forbids them */
    if (!is_stray && !is_reserved && code >= ' ' && (code < 0x7f || code >= 0xa0))
        return mempcpy(at, bytes, size);
    if (format == FORMAT_JSON)
        return put_hex(stpcpy(at, "\\u"), code, 4);
    for (size_t i = 0; i < size; i++)
        at = put_hex(stpcpy(at, "\\x"), bytes[i], 2);
    return at;
}

/* How many bytes at the start are the same in every format. */
static size_t count_plain(const char *text) {
    static const bool is_plain[UINT8_MAX + 1] = {
        [' ' ... '!'] = true, ['#' ... '+'] = true, ['-' ... '['] = true, [']' ... '~'] = true};
    size_t count = 0;
    while (is_plain[(uint8_t)text[count]])
        count++;
    return count < PATH_MAX ? count : PATH_MAX;
}

char *quote(char quoted[QUOTED_ROOM], enum format format, const char *text) {
    size_t plain = count_plain(text);
    bool has_marks = format == FORMAT_JSON ||
                     (format == FORMAT_CSV && text[plain] && strpbrk(text + plain, ",\"\r\n"));
    *quoted = '"';
    char *at = mempcpy(quoted + has_marks, text, plain);
    const uint8_t *bytes = (const uint8_t *)text;
    for (size_t done = plain, size; bytes[done] && done < PATH_MAX; done += size) {
        uint32_t code;
        size = read_character(bytes + done, &code);
        at = put_character(at, format, bytes + done, size, code);
    }
    *at = '"';
    at[has_marks] = '\0';
    return quoted;
}

char *quote_cell(char quoted[QUOTED_ROOM], enum format format, const char *text) {
    bool is_formula =
        *text && strchr("=+-@\t\r", *text) && text[1 + strspn(text + 1, "0123456789.,:eE")];
    if (format != FORMAT_CSV || !is_formula)
        return quote(quoted, format, text);
    char marked[PATH_MAX];
    (void)snprintf(marked, sizeof marked, "'%s", text);
    return quote(quoted, format, marked);
}
