#include "client/cli/listing.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "client/cli/decimal.h"
#include "client/cli/progress.h"
#include "client/cli/record.h"

void listing_begin(struct listing *listing, const struct arguments *arguments) {
    listing->arguments = arguments;
    listing->columns = recipe_columns(&arguments->recipe);
    if (arguments_take_bytes(arguments))
        listing->name_key = "file";
    else if (reading_lists_channels(&arguments->reading))
        listing->name_key = "channel";
    listing->has_rows = !arguments->summary && !arguments->dedup;
    for (size_t i = 0; i < listing->columns.count; i++)
        listing->has_item_columns |= listing->columns.each[i].is_per_item;
    listing->dedup = (struct dedup){.format = arguments->format, .summary = arguments->summary};
    decimal_init();
    static char buffer[64 << 10]; /* as much as a pipe holds */
    (void)setvbuf(stdout, buffer, _IOFBF, sizeof buffer);
}

static void write_out(struct listing *listing) {
    if (listing->used > 0)
        progress_make_way(listing->text[listing->used - 1] == '\n');
    (void)fwrite(listing->text, 1, listing->used, stdout);
    listing->used = 0;
    listing->file.has_shown = true;
}

static char *put_opening(char *at, const struct listing *listing) {
    enum format format = listing->arguments->format;
    if (format == FORMAT_JSON) {
        at += sprintf(at, "{\"method\":\"%s\",", listing->arguments->method->name);
        at += listing->name_key ? sprintf(at, "\"%s\":%s,", listing->name_key, listing->name) : 0;
        return stpcpy(at, "\"chunks\":[");
    }
    if (format == FORMAT_CSV && listing->files > 0)
        return at;
    at = put_heading(stpcpy(at, listing->files > 0 ? "\n" : ""), format, listing->columns,
                     &listing->arguments->reading);
    if (format == FORMAT_CSV && listing->name_key)
        at += sprintf(at, ",%s", listing->name_key);
    for (size_t i = 0; format == FORMAT_CSV && i < listing->columns.count; i++)
        if (listing->columns.each[i].is_per_item)
            at += sprintf(at, ",%s", listing->columns.each[i].name);
    return stpcpy(at, "\n");
}

/* CSV has per-item columns only in a file's last row, so with any, a row stays open until it is
 * known to be that or not. */
static bool holds_rows_open(const struct listing *listing) {
    return listing->arguments->format == FORMAT_CSV && listing->has_item_columns;
}

static char *put_row_end(char *at, const struct listing *listing, bool is_last) {
    for (size_t i = 0; i < listing->columns.count; i++)
        if (listing->columns.each[i].is_per_item)
            at = stpcpy(stpcpy(at, ","), is_last ? listing->item_entries[i] : "");
    return stpcpy(at, "\n");
}

static void add_rows(struct listing *listing, const struct portion *portion, uint64_t count) {
    enum format format = listing->arguments->format;
    size_t name_size = format == FORMAT_CSV ? strlen(listing->name) : 0;
    bool holds_open = holds_rows_open(listing);
    struct series *series = portion->series;
    bool is_plain = !series || places_are_plain(series);
    uint64_t start = listing->file.last_end;
    for (uint64_t chunk = portion->first; chunk < portion->first + count; chunk++) {
        if (listing->used > sizeof listing->text - QUOTED_ROOM - ROW_ROOM)
            write_out(listing);
        char *at = listing->text + listing->used;
        if (holds_open && start > 0)
            at = put_row_end(at, listing, false);
        uint64_t end = portion->result->ends[chunk];
        at = is_plain ? put_row(at, format, portion->result, chunk, start)
                      : put_placed_row(at, format, portion->result, chunk,
                                       places_find(series, start, end), &series->reading);
        if (name_size > 0) {
            *at++ = ',';
            at = mempcpy(at, listing->name, name_size);
        }
        if (format != FORMAT_JSON && !holds_open)
            *at++ = '\n';
        listing->used = (size_t)(at - listing->text);
        start = end;
    }
    listing->file.last_end = start;
}

static bool add_digests(struct listing *listing, const struct portion *portion, uint64_t count) {
    const gpuchunk_column *digests = gpuchunk_result_column(portion->result, "digest");
    for (uint64_t chunk = portion->first; chunk < portion->first + count; chunk++) {
        uint64_t end = portion->result->ends[chunk];
        if (!dedup_add(&listing->dedup, (const char *)digests->data + chunk * digests->entry_size,
                       end - listing->file.last_end))
            return false;
        listing->file.last_end = end;
    }
    return true;
}

static void keep_item_entries(struct listing *listing, const struct portion *portion) {
    size_t i = 0;
    for (const gpuchunk_column *column = portion->result->columns; column;
         column = column->next, i++)
        if (column->per_item)
            *put_entry(listing->item_entries[i], listing->arguments->format, column, portion->row) =
                '\0';
}

static void close_rows(struct listing *listing, bool is_whole) {
    if (holds_rows_open(listing) && listing->file.last_end > 0)
        listing->used =
            (size_t)(put_row_end(listing->text + listing->used, listing, is_whole) - listing->text);
    write_out(listing);
}

static void print_sentence(const struct listing *listing, const char *device) {
    const struct method *method = listing->arguments->method;
    if (listing->name_key)
        printf("%s: ", listing->name);
    uint64_t length = listing->file.length;
    printf("%" PRIu64 " chunk%s in %" PRIu64 " %s, by %s on %s", listing->file.count,
           listing->file.count == 1 ? "" : "s", length,
           unit_name(&listing->arguments->reading, listing->file.counts_rows, length), method->name,
           device);
    for (size_t i = 0; i < listing->columns.count; i++)
        if (listing->columns.each[i].is_per_item)
            printf(", %s %s", listing->columns.each[i].name, listing->item_entries[i]);
    putchar('\n');
}

static void print_ending(const struct listing *listing, const char *device) {
    enum format format = listing->arguments->format;
    struct cell cells[5 + COLUMN_LIMIT];
    size_t count = 0;
    cells[count++] = (struct cell){"method", CELL_TEXT, .text = listing->arguments->method->name};
    if (listing->name_key)
        cells[count++] = (struct cell){listing->name_key, CELL_SPELLED, .text = listing->name};
    size_t opening = count;
    cells[count++] = (struct cell){"device", CELL_TEXT, .text = device};
    cells[count++] = (struct cell){"length", CELL_COUNT, .count = listing->file.length};
    cells[count++] = (struct cell){"chunk_count", CELL_COUNT, .count = listing->file.count};
    for (size_t i = 0; i < listing->columns.count; i++)
        if (listing->columns.each[i].is_per_item)
            cells[count++] = (struct cell){listing->columns.each[i].name, CELL_SPELLED,
                                           .text = listing->item_entries[i]};
    if (format == FORMAT_TABLE)
        print_sentence(listing, device);
    else if (!listing->has_rows)
        record_print(format, cells, count, listing->files == 0);
    else if (format == FORMAT_JSON)
        record_print_rest("],", format, cells + opening, count - opening);
}

static void begin_file(struct listing *listing, const char *path, const struct series *series) {
    memset(&listing->file, 0, sizeof listing->file);
    listing->file.is_open = true;
    if (listing->name_key && series && series->channels)
        quote_cell(listing->name, listing->arguments->format, series_label(series));
    else if (listing->name_key)
        quote(listing->name, listing->arguments->format, path);
    if (listing->has_rows)
        listing->used = (size_t)(put_opening(listing->text, listing) - listing->text);
}

static void end_file(struct listing *listing, const char *path, const char *device) {
    if (listing->has_rows)
        close_rows(listing, true);
    if (!listing->dedup.summary || !listing->arguments->dedup)
        progress_make_way(true);
    if (listing->arguments->dedup)
        dedup_end_file(&listing->dedup, path);
    else
        print_ending(listing, device);
    listing->file.is_open = false;
    listing->files++;
}

bool listing_add(struct listing *listing, const char *path, const struct portion *portion,
                 struct error *error) {
    const gpuchunk_result *result = portion->result;
    if (!listing->file.is_open)
        begin_file(listing, path, portion->series);
    if (portion->row < result->items) {
        uint64_t count = result->counts[portion->row];
        listing->file.count += count;
        listing->file.length += result->lengths[portion->row];
        if (listing->arguments->dedup && !add_digests(listing, portion, count))
            return FAIL_NO_MEMORY(error);
        if (listing->has_rows)
            add_rows(listing, portion, count);
        if (!result->more)
            keep_item_entries(listing, portion);
    }
    if (portion->series && !spool_check(&portion->series->spool, error))
        return false;
    if (result->last && portion->series && listing->file.length > 0) {
        listing->file.length += places_skipped(portion->series);
        listing->file.counts_rows = places_skipped(portion->series) > 0;
    }
    if (result->last)
        end_file(listing, path, result->device);
    return true;
}

void listing_flush(struct listing *listing, bool is_live) {
    if (is_live && listing->has_rows && listing->file.is_open && listing->file.last_end > 0)
        write_out(listing);
    (void)fflush(stdout);
}

/* Rows would look whole, so they get a last one that is no chunk. JSON stays unterminated. */
static void mark_incomplete(struct listing *listing) {
    enum format format = listing->arguments->format;
    close_rows(listing, false);
    progress_make_way(format != FORMAT_JSON || listing->name_key);
    if (format != FORMAT_JSON)
        printf(format == FORMAT_CSV ? "incomplete,incomplete" : "incomplete");
    if (format != FORMAT_JSON || listing->name_key)
        putchar('\n');
    listing->files++;
}

void listing_abort(struct listing *listing) {
    if (listing->file.is_open && listing->file.has_shown)
        mark_incomplete(listing);
    dedup_abort_file(&listing->dedup);
    listing->file.is_open = false;
}

void listing_end(struct listing *listing, bool is_cut_short, bool has_failed) {
    listing_abort(listing);
    bool has_output = listing->files > 0 || !has_failed;
    if (listing->arguments->dedup && has_output && !is_cut_short)
        dedup_print_total(&listing->dedup);
    dedup_done(&listing->dedup);
    /* Even a directory with no files makes CSV that can be read. */
    if (listing->has_rows && listing->files == 0 && has_output &&
        listing->arguments->format == FORMAT_CSV) {
        begin_file(listing, "", NULL);
        write_out(listing);
    }
}
