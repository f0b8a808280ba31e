/* Files that hold numbers in a form that is not read here, each with what to do about it. The
 * Python package refuses the same ones as raw input, in _files.py. */
#include <ctype.h>

#include "client/cli/input/formats.h"
#include "protocol/util.h"

#define MAGIC(text) text, sizeof(text) - 1
#define TO_UTF8(name) name " text: convert it with iconv -f " name " -t UTF-8"
#define UNPACK(tool, cat)                                                                          \
    "compressed with " tool ": pipe it through " cat ", and give - as the file"

enum {
    SNIFF_LIMIT = 1024,
    SURE_MAGIC_SIZE = 4, /* raw numbers may well begin with a shorter one */
    SURE_TEXT_SIZE = 16,
};

static const struct format_mark {
    const char *magic;
    size_t size;
    const char *advice; /* NULL for what can be read */
} marks[] = {
    {MAGIC(NPY_MAGIC), NULL},
    {MAGIC(BYTE_ORDER_MARK), NULL},
    {MAGIC("\xff\xfe"), TO_UTF8("UTF-16")},
    {MAGIC("\xfe\xff"), TO_UTF8("UTF-16")},
    {MAGIC("\x1f\x8b\x08\x00"), UNPACK("gzip", "zcat")},
    {MAGIC("\x1f\x8b\x08\x08"), UNPACK("gzip", "zcat")},
    {MAGIC("\x1f\x8b\x08"), UNPACK("gzip", "zcat")},
    {MAGIC("BZh9"), UNPACK("bzip2", "bzcat")},
    {MAGIC("\xfd\x37zXZ"), UNPACK("xz", "xzcat")},
    {MAGIC("\x28\xb5\x2f\xfd"), UNPACK("zstd", "zstdcat")},
    {MAGIC("\x04\x22\x4d\x18"), UNPACK("lz4", "lz4cat")},
    {MAGIC("7z\xbc\xaf"), "a 7-Zip archive: unpack it"},
    {MAGIC("PK\x03\x04"), "a zip archive, such as a spreadsheet (.xlsx, .ods) or .npz: save the "
                          "sheet as CSV, or unzip the arrays"},
    {MAGIC("\xd0\xcf\x11\xe0"), "an Office file, such as a spreadsheet (.xls): save it as CSV"},
    {MAGIC("PAR1\x15"), "a Parquet file: save the columns as CSV or .npy"},
    {MAGIC("ARROW1\0"), "an Arrow or Feather file: save the columns as CSV or .npy"},
    {MAGIC("\x89HDF"), "an HDF5 or NetCDF file: save the data set as .npy"},
    {MAGIC("MATLAB 5.0"), "a MATLAB file: save the array as CSV or .npy"},
    {MAGIC("MATLAB 7.3"), "a MATLAB file: save the array as CSV or .npy"},
    {MAGIC("RIFF"), "a WAV or other RIFF file: save the samples as .npy, or raw with no header"},
    {MAGIC("SQLite format 3"), "an SQLite database: export the table as CSV"},
    {MAGIC("%%MatrixMarket"), "a Matrix Market file: remove its banner and its line of sizes"},
    {MAGIC("{\""), "JSON: save the numbers as CSV"},
    {MAGIC("[{"), "JSON: save the numbers as CSV"},
};

/* Reads no further than it must, since live input may have only begun. */
static bool find_mark(struct source *source, const struct format_mark **found,
                      struct error *error) {
    for (*found = marks; *found < marks + COUNT_OF(marks); ++*found) {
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

/* How many bytes come before the first that text does not have. */
static size_t text_size(const char *bytes, size_t size) {
    size_t i = 0;
    while (i < size && (!iscntrl((uint8_t)bytes[i]) || isspace((uint8_t)bytes[i])))
        i++;
    return i;
}

static bool is_ascii_lines(const char *bytes, size_t size) {
    for (size_t i = 0; i < size; i++)
        if (!isascii(bytes[i]))
            return false;
    return size >= SURE_TEXT_SIZE && text_size(bytes, size) == size && memchr(bytes, '\n', size) &&
           strpbrk(bytes, "0123456789");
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
    const struct format_mark *mark;
    if (!find_mark(source, &mark, error))
        return false;
    if (mark && mark->advice && (!reading->dtype || mark->size >= SURE_MAGIC_SIZE))
        return FAIL(error, ERROR_BAD_INPUT, "this is %s", mark->advice);
    if (source_starts_with(source, NPY_MAGIC))
        return true;
    size_t size = min_u64(source->size, SNIFF_LIMIT);
    enum dtype dtype;
    /* Narrow samples can all be printable by chance. */
    if (reading->dtype)
        return dtype_parse(reading->dtype, &dtype, error) &&
               (dtype_size(dtype) < sizeof(uint32_t) || !is_ascii_lines(source->bytes, size) ||
                FAIL(error, ERROR_BAD_INPUT, "this is text, not raw %s: leave out --dtype",
                     reading->dtype));
    if (!reading->knows_header && !check_for_list(source, error))
        return false;
    if (is_unmarked_utf16(source->bytes, size))
        return FAIL(error, ERROR_BAD_INPUT,
                    "this is " TO_UTF8("UTF-16") ", or if it is raw numbers give --dtype");
    size_t at = text_size(source->bytes, size);
    return at == size || FAIL(error, ERROR_BAD_INPUT,
                              "this is neither text (byte %zu is 0x%02x) nor .npy: if it is raw "
                              "numbers, name their type with "
                              "--dtype (" DTYPE_NAMES ")",
                              at, (uint8_t)source->bytes[at]);
}
