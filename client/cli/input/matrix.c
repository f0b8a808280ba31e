/* The columns of a two-dimensional array. */
#include <inttypes.h>

#include "client/cli/input/columns.h"
#include "client/cli/input/formats.h"
#include "protocol/util.h"

/* A column's share of a block, in elements. */
struct stride {
    uint64_t first, step, count;
};

static struct stride find_stride(const struct series *series, uint64_t column, uint64_t start,
                                 uint64_t count) {
    if (series->matrix.is_by_column) {
        uint64_t first = max_u64(column * series->matrix.rows, start);
        uint64_t end = min_u64((column + 1) * series->matrix.rows, start + count);
        return (struct stride){first - start, 1, end > first ? end - first : 0};
    }
    uint64_t step = series->matrix.columns;
    uint64_t first = (column + step - start % step) % step;
    return (struct stride){first, step, count > first ? divide_up(count - first, step) : 0};
}

static inline void gather_each(char *out, const char *in, struct stride stride, size_t width) {
    for (uint64_t i = 0; i < stride.count; i++)
        memcpy(out + i * width, in + (stride.first + i * stride.step) * width, width);
}

/* Constant widths let the compiler turn each copy into one move. */
static void gather(char *out, const char *in, struct stride stride, size_t width) {
    if (width == 1)
        gather_each(out, in, stride, 1);
    else if (width == 2)
        gather_each(out, in, stride, 2);
    else if (width == 4)
        gather_each(out, in, stride, 4);
    else
        gather_each(out, in, stride, 8);
}

static bool decode(struct series *series, struct block *block, struct error *error) {
    size_t width = dtype_size(series->dtype);
    uint64_t start = series->binary.decoded / width;
    struct block whole;
    if (!binary_decode(series, &whole, error))
        return false;
    if (!array_reserve(&series->decoded, SOURCE_CAPACITY))
        return FAIL_NO_MEMORY(error);
    /* The first channel comes last, so that it is what stays in the block. */
    for (size_t i = series->channel_count; i-- > 0;) {
        struct channel *channel = &series->channels[i];
        struct stride stride = find_stride(series, channel->column, start, whole.size / width);
        gather(series->decoded.data, whole.data, stride, width);
        *block = (struct block){series->decoded.data, stride.count * width};
        if (i > 0)
            tape_write_across(&series->spool, &channel->samples, block->data, block->size);
    }
    return true;
}

bool matrix_has_ranges(const struct series *series) {
    return series->matrix.is_by_column && series->source.is_regular && series->matrix.rows > 0;
}

bool matrix_seek_channel(struct series *series, struct error *error) {
    series->size = series->binary.size = series->matrix.rows * dtype_size(series->dtype);
    series->binary.decoded = 0;
    uint64_t start = series->matrix.start + series->channels[series->channel].column * series->size;
    return source_narrow(&series->source, start, series->size, error) &&
           binary_begin(series, error);
}

bool matrix_begin(struct series *series, struct error *error) {
    uint64_t count = series->matrix.columns;
    if (count == 0)
        return FAIL(error, ERROR_BAD_INPUT, "the array has no columns");
    if (count > 1 && !series->reading.columns)
        return FAIL(error, ERROR_BAD_INPUT,
                    "the array's shape is (%" PRIu64 ", %" PRIu64 "): choose among its columns, 1 "
                    "to %" PRIu64 ", with --column, or take --column all%s",
                    series->matrix.rows, count, count,
                    series->matrix.rows < count ? ". If its rows are the series, save it transposed"
                                                : "");
    series->matrix.is_by_column |= count == 1;
    series->matrix.start = series->source.position;
    if (!binary_begin(series, error) ||
        !columns_choose(series, &(struct headings){.count = count}, error))
        return false;
    if (matrix_has_ranges(series))
        return matrix_seek_channel(series, error);
    series->is_in_place = false;
    series->size = series->matrix.rows * dtype_size(series->dtype);
    series->decode = decode;
    return true;
}
