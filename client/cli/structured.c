#include "client/cli/structured.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#include "client/cli/progress.h"
#include "client/cli/row.h"
#include "client/signatures.h"

enum {
    PREFIX_SIZE = 10,
    HEADER_SIZE = 384, /* holds every field and any count, and is aligned as the format asks */
};

/* Places are signed, as NumPy makes a float of an unsigned one that meets an integer. */
static char *put_fields(char *at, const struct arguments *arguments) {
    at = stpcpy(at, "('start', '<i8'), ('end', '<i8')");
    if (arguments->reading.is_edges)
        at = stpcpy(at, ", ('edge_start', '<i8'), ('edge_end', '<i8')");
    struct columns columns = recipe_columns(&arguments->recipe);
    for (const struct column *column = columns.each; columns.count-- > 0; column++) {
        if (column->is_per_item)
            continue;
        if (column->kind == COLUMN_REAL || column->kind == COLUMN_COUNT)
            at += sprintf(at, ", ('%s', '<%c8')", column->name,
                          column->kind == COLUMN_REAL ? 'f' : 'u');
        else
            at += sprintf(at, ", ('%s', '|S%" PRIu32 "')", column->name, 2 * column->size);
    }
    return reading_lists_channels(&arguments->reading) ? stpcpy(at, ", ('column', '<i8')") : at;
}

static void write_header(const struct structured *array) {
    char header[HEADER_SIZE];
    char *at = mempcpy(header, NPY_MAGIC "\1", sizeof NPY_MAGIC "\1"); /* version 1.0 */
    at = mempcpy(at, &(uint16_t){HEADER_SIZE - PREFIX_SIZE}, sizeof(uint16_t));
    at = put_fields(stpcpy(at, "{'descr': ["), array->arguments);
    at += sprintf(at, "], 'fortran_order': False, 'shape': (%" PRIu64 ",)}", array->count);
    memset(at, ' ', (size_t)(header + HEADER_SIZE - at));
    header[HEADER_SIZE - 1] = '\n';
    (void)fwrite(header, 1, sizeof header, stdout);
}

void structured_begin(struct structured *array, const struct arguments *arguments, bool can_seek) {
    array->arguments = arguments;
    array->can_seek = can_seek;
    spool_begin(&array->spool, 1);
    if (can_seek)
        write_header(array);
}

static void write_records(struct structured *array) {
    if (array->can_seek)
        (void)fwrite(array->records, 1, array->used, stdout);
    else
        tape_write_across(&array->spool, &array->tape, array->records, array->used);
    array->used = 0;
}

static char *put_word(char *at, uint64_t word) {
    return mempcpy(at, &word, sizeof word);
}

static char *put_columns(char *at, const gpuchunk_column *column, uint64_t chunk) {
    for (; column; column = column->next) {
        if (column->per_item)
            continue;
        if (column->type == GPUCHUNK_COLUMN_U64 || column->type == GPUCHUNK_COLUMN_F64)
            at = mempcpy(at, (const uint64_t *)column->data + chunk, sizeof(uint64_t));
        else
            at = put_entry(at, FORMAT_CSV, column, chunk);
    }
    return at;
}

bool structured_add(struct structured *array, const struct portion *portion, struct error *error) {
    struct series *series = portion->series;
    const gpuchunk_result *result = portion->result;
    bool is_plain = places_are_plain(series);
    bool has_column = reading_lists_channels(&series->reading);
    for (uint64_t chunk = 0; chunk < result->count; chunk++) {
        if (array->used > sizeof array->records - ROW_ROOM)
            write_records(array);
        char *at = array->records + array->used;
        uint64_t end = result->ends[chunk];
        const struct place *place = is_plain ? NULL : places_find(series, array->last_end, end);
        at = put_word(at, place ? place->start : array->last_end);
        at = put_word(at, place ? place->end : end);
        if (place && series->reading.is_edges)
            at = put_word(put_word(at, place->edge_start), place->edge_end);
        at = put_columns(at, result->columns, chunk);
        if (has_column)
            at = put_word(at, series->channels[series->channel].column + 1);
        array->used = (size_t)(at - array->records);
        array->last_end = end;
    }
    array->count += result->count;
    if (result->last)
        array->last_end = 0;
    return spool_check(&series->spool, error) && spool_check(&array->spool, error);
}

bool structured_finish(struct structured *array, struct error *error) {
    write_records(array);
    if (array->can_seek && fseek(stdout, 0, SEEK_SET) != 0)
        return FAIL(error, ERROR_IO, "cannot write the output: %s", strerror(errno));
    if (!spool_check(&array->spool, error))
        return false;
    progress_make_way(false);
    write_header(array);
    struct tape_reader reader = {0};
    for (size_t size = 1; size > 0 && !ferror(stdout);) {
        size = tape_read(&array->spool, &array->tape, &reader, array->records,
                         sizeof array->records, true);
        (void)fwrite(array->records, 1, size, stdout);
    }
    tape_reader_done(&reader);
    return spool_check(&array->spool, error);
}

void structured_done(struct structured *array) {
    tape_done(&array->tape);
    spool_done(&array->spool);
}
