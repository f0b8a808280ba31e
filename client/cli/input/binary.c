/* Packed samples: a raw file, or the body of a .npy file. */
#include <inttypes.h>
#include <string.h>

#include "client/cli/input/formats.h"

static bool check_size(const struct series *series, uint64_t found, bool is_all,
                       struct error *error) {
    uint64_t size = series->binary.size;
    if (!series->has_size)
        return !is_all || dtype_check_length(series->dtype, found, error);
    if (found > size)
        return FAIL(error, ERROR_BAD_INPUT, "more data follows the array's %" PRIu64 " bytes",
                    size);
    return !is_all || found == size ||
           FAIL(error, ERROR_BAD_INPUT,
                "the file is cut off: it has %" PRIu64 " of the array's %" PRIu64 " bytes", found,
                size);
}

static inline void reverse_each(char *bytes, size_t size, size_t width) {
    for (size_t at = 0; at < size; at += width) {
        uint64_t sample = 0;
        memcpy(&sample, bytes + at, width);
        sample = __builtin_bswap64(sample) >> (64 - 8 * width);
        memcpy(bytes + at, &sample, width);
    }
}

/* Constant widths let the compiler turn each sample into one instruction. */
static void swap_bytes(char *bytes, size_t size, size_t width) {
    if (width == 2)
        reverse_each(bytes, size, 2);
    else if (width == 4)
        reverse_each(bytes, size, 4);
    else
        reverse_each(bytes, size, 8);
}

bool binary_decode(struct series *series, struct block *block, struct error *error) {
    struct source *source = &series->source;
    if (!check_size(series, series->binary.decoded + source->size, source->at_end, error))
        return false;
    size_t width = dtype_size(series->dtype);
    *block = (struct block){source->bytes, source->size - source->size % width};
    if (series->binary.is_swapped)
        swap_bytes(source->bytes, block->size, width);
    series->binary.decoded += block->size;
    source_consume(source, block->size);
    series_follow_source(series);
    return true;
}

bool binary_begin(struct series *series, struct error *error) {
    const struct source *source = &series->source;
    series->decode = binary_decode;
    if (!source->is_regular)
        return true;
    uint64_t size = source->file_size - source->position;
    if (!check_size(series, size, true, error))
        return false;
    series->has_size = true;
    series->size = series->binary.size = size;
    series->is_in_place = !series->binary.is_swapped;
    return true;
}
