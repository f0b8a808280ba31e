/* Holds the shortcuts to the libraries that they stand in for: libcsv on a row, and strtod. */
#include <stdlib.h>

#include "client/cli/input/number.h"
#include "tests/cli/fuzz/drain.h"

struct comparison {
    const struct splitter *splitter;
    size_t count;
};

static void compare_field(void *bytes, size_t size, void *context) {
    struct comparison *comparison = context;
    const char *text = bytes;
    for (; size > 0 && strchr(" \t", text[0]); size--)
        text++;
    while (size > 0 && strchr(" \t", text[size - 1]))
        size--;
    require(comparison->count < comparison->splitter->count);
    struct field field = comparison->splitter->fields[comparison->count++];
    require(field.size == size && memcmp(field.text, text, size) == 0);
}

static void compare_row(const struct splitter *splitter) {
    struct comparison comparison = {splitter, 0};
    struct csv_parser parser;
    require(csv_init(&parser, 0) == 0);
    csv_set_delim(&parser, (unsigned char)splitter->delimiter);
    struct field line = splitter->text;
    require(csv_parse(&parser, line.text, line.size, compare_field, NULL, &comparison) ==
            line.size);
    require(csv_fini(&parser, compare_field, NULL, &comparison) == 0);
    require(comparison.count == splitter->count);
    csv_free(&parser);
}

static void compare_number(struct field field) {
    double value;
    if (!read_plain_real(field.text, field.size, '.', &value))
        return;
    char *end;
    require(strtod(field.text, &end) == value && end == field.text + field.size);
}

/* Skimming must find the same rows as libcsv, however many lines they span. */
static void compare_skimming(struct splitter *splitter, struct scan scan) {
    splitter->exact_column = 1;
    for (enum split split = SPLIT_DONE; split == SPLIT_DONE;) {
        struct scan skimmed = scan;
        splitter->skims = false;
        split = splitter_next(splitter, &scan);
        if (split == SPLIT_BAD_QUOTE) /* only libcsv minds a quote within a bare cell */
            return;
        size_t count = splitter->count;
        splitter->skims = true;
        require(splitter_next(splitter, &skimmed) == split);
        require(skimmed.at == scan.at && skimmed.line == scan.line);
        require(split != SPLIT_DONE || splitter->count == count);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static struct source source;
    if (size < 1 || size > SOURCE_CAPACITY)
        return 0;
    source.bytes = memcpy(source.buffer, data + 1, source.size = size - 1);
    source.bytes[source.size] = '\0';
    source.at_end = true;
    struct splitter *splitter = splitter_new();
    splitter_set_delimiter(splitter, ",;\t|"[data[0] & 3]);
    for (struct scan scan = scan_of(&source, 1); splitter_next(splitter, &scan) == SPLIT_DONE;) {
        if (splitter->is_comment || scan.line > splitter->line + 1 || !splitter_filled(splitter))
            continue;
        compare_row(splitter);
        for (size_t i = 0; i < splitter->count; i++)
            compare_number(splitter->fields[i]);
    }
    source.at_end = data[0] & 4;
    compare_skimming(splitter, scan_of(&source, 1));
    splitter_free(splitter);
    return 0;
}
