/* Files that hold numbers in a form that is not read here. */
#include "client/cli/input/formats.h"
#include "client/signatures.h"
#include "protocol/util.h"

enum {
    SNIFF_LIMIT = 1024,
};

/* Reads no further than it must, since live input may have only begun. */
static bool find_signature(struct source *source, const struct signature **found,
                           struct error *error) {
    for (*found = signatures; *found < signatures + COUNT_OF(signatures); ++*found) {
        while (memcmp(source->bytes, (*found)->magic, min_u64(source->size, (*found)->size)) == 0) {
            if (source->size >= (*found)->size)
                return true;
            if (source->at_end)
                break;
            if (!source_fill(source, error))
                return false;
        }
    }
    *found = NULL;
    return true;
}

static bool is_unmarked_utf16(const char *bytes, size_t size) {
    size_t high = bytes[0] != '\0';
    for (size_t i = 0; i < size; i++)
        if (i % 2 == high ? bytes[i] != '\0' : text_size(bytes + i, 1) == 0)
            return false;
    return size > 1;
}

/* Such as [1, 2, 3], whose inner numbers would pass for columns, but not a log's [12:30] 5. */
static bool check_for_list(struct source *source, struct error *error) {
    if (!source_starts_with(source, "["))
        return true;
    while (!strpbrk(source->bytes, "\r\n") &&
           source->size < min_u64(SNIFF_LIMIT, SOURCE_CAPACITY) && !source->at_end)
        if (!source_fill(source, error))
            return false;
    const char *first = source->bytes + strspn(source->bytes, "[ ");
    const char *end = first + strspn(first, "0123456789+-.eE, nNaul");
    const char *next = end + strspn(end, "], ");
    bool has_items = strcspn(first, "0123456789") < (size_t)(end - first) || *end != ']';
    return !has_items || !strchr("[\r\n", *next) ||
           FAIL(error, ERROR_BAD_INPUT,
                "this is a list in brackets, as in JSON or Python: save a number on each line");
}

bool foreign_check(struct source *source, const struct reading *reading, struct error *error) {
    const struct signature *found;
    if (!find_signature(source, &found, error))
        return false;
    if (found && found->advice && (!reading->dtype || signature_is_sure(found)))
        return FAIL(error, ERROR_BAD_INPUT, "this is %s: %s", found->name, found->advice);
    if (source_starts_with(source, NPY_MAGIC))
        return true;
    size_t size = min_u64(source->size, SNIFF_LIMIT);
    enum dtype dtype;
    if (reading->dtype)
        return dtype_parse(reading->dtype, &dtype, error) &&
               (!is_surely_text(source->bytes, size, dtype_size(dtype)) ||
                FAIL(error, ERROR_BAD_INPUT, "this is text, not raw %s: leave out --dtype",
                     reading->dtype));
    if (!reading->knows_header && !check_for_list(source, error))
        return false;
    if (is_unmarked_utf16(source->bytes, size))
        return FAIL(error, ERROR_BAD_INPUT,
                    "this is UTF-16 text: " FROM_UTF16 ", or if it is raw numbers give --dtype");
    size_t at = text_size(source->bytes, size);
    return at == size || FAIL(error, ERROR_BAD_INPUT,
                              "this is neither text (byte %zu is 0x%02x) nor .npy: if it is raw "
                              "numbers, name their type with "
                              "--dtype (" DTYPE_NAMES ")",
                              at, (uint8_t)source->bytes[at]);
}
