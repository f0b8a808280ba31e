/* The bytes that well-known formats begin with, so that none is taken for text or raw numbers. The
 * command line and the Python package both go by this table. */
#pragma once

#include <ctype.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define NPY_MAGIC "\x93NUMPY"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define FROM_UTF16 "convert it with iconv -f UTF-16 -t UTF-8"

#define MAGIC(text) text, sizeof(text) - 1
#define COMPRESSED(tool, cat)                                                                      \
    "compressed with " tool, "pipe it through " cat ", and give - as the file"
#define BZIP2(level) MAGIC("BZh" #level), COMPRESSED("bzip2", "bzcat")

/* The first that matches counts. */
static const struct signature {
    const char *magic;
    size_t size;
    const char *name;
    const char *advice; /* the command line's, or NULL if it reads the format */
} signatures[] = {
    {MAGIC(NPY_MAGIC), "a .npy array", NULL},
    {MAGIC(BYTE_ORDER_MARK), "text", NULL},
    {MAGIC("\xff\xfe"), "UTF-16 text", FROM_UTF16},
    {MAGIC("\xfe\xff"), "UTF-16 text", FROM_UTF16},
    {MAGIC("\x1f\x8b\x08\x00"), COMPRESSED("gzip", "zcat")},
    {MAGIC("\x1f\x8b\x08\x08"), COMPRESSED("gzip", "zcat")},
    {MAGIC("\x1f\x8b\x08"), COMPRESSED("gzip", "zcat")},
    {BZIP2(1)},
    {BZIP2(2)},
    {BZIP2(3)},
    {BZIP2(4)},
    {BZIP2(5)},
    {BZIP2(6)},
    {BZIP2(7)},
    {BZIP2(8)},
    {BZIP2(9)},
    {MAGIC("\xfd\x37zXZ"), COMPRESSED("xz", "xzcat")},
    {MAGIC("\x28\xb5\x2f\xfd"), COMPRESSED("zstd", "zstdcat")},
    {MAGIC("\x04\x22\x4d\x18"), COMPRESSED("lz4", "lz4cat")},
    {MAGIC("7z\xbc\xaf"), "a 7-Zip archive", "unpack it"},
    {MAGIC("PK\x03\x04"), "a zip archive, such as a spreadsheet (.xlsx, .ods) or .npz",
     "save the sheet as CSV, or unzip the arrays"},
    {MAGIC("\xd0\xcf\x11\xe0"), "an Office file, such as a spreadsheet (.xls)", "save it as CSV"},
    {MAGIC("PAR1\x15"), "a Parquet file", "save the columns as CSV or .npy"},
    {MAGIC("ARROW1\0"), "an Arrow or Feather file", "save the columns as CSV or .npy"},
    {MAGIC("\x89HDF"), "an HDF5 or NetCDF file", "save the data set as .npy"},
    {MAGIC("MATLAB 5.0"), "a MATLAB file", "save the array as CSV or .npy"},
    {MAGIC("MATLAB 7.3"), "a MATLAB file", "save the array as CSV or .npy"},
    {MAGIC("RIFF"), "a WAV or other RIFF file", "save the samples as .npy, or raw with no header"},
    {MAGIC("SQLite format 3"), "an SQLite database", "export the table as CSV"},
    {MAGIC("%%MatrixMarket"), "a Matrix Market file", "remove its banner and its line of sizes"},
    {MAGIC("{\""), "JSON", "save the numbers as CSV"},
    {MAGIC("[{"), "JSON", "save the numbers as CSV"},
};

/* Raw numbers may well begin with a shorter one. */
static inline bool signature_is_sure(const struct signature *signature) {
    return signature->size >= 4;
}

/* How many bytes come before the first that text does not have. */
static inline size_t text_size(const char *bytes, size_t size) {
    size_t i = 0;
    while (i < size && (!iscntrl((uint8_t)bytes[i]) || isspace((uint8_t)bytes[i])))
        i++;
    return i;
}

/* Whether a file that begins so is lines of numbers, and not raw samples of that width. Few or
 * narrow samples can all be printable by chance. */
static inline bool is_surely_text(const char *bytes, size_t size, size_t width) {
    bool has_digit = false;
    for (size_t i = 0; i < size; i++) {
        if (!isascii(bytes[i]))
            return false;
        has_digit |= isdigit((uint8_t)bytes[i]) != 0;
    }
    return width >= 4 && size >= 16 && has_digit && text_size(bytes, size) == size &&
           memchr(bytes, '\n', size);
}
