#include "client/cli/input/series.h"

uint64_t places_skipped(const struct series *series) {
    return series->table ? series->places.rows - series->channels[series->channel].count : 0;
}

bool places_are_plain(const struct series *series) {
    return !series->reading.time && !series->reading.is_edges && places_skipped(series) == 0;
}

uint64_t places_row(struct series *series, struct row_cursor *cursor, uint64_t reading) {
    if (!series->table)
        return reading;
    const struct channel *channel = &series->channels[series->channel];
    if (reading >= channel->count)
        return series->places.rows;
    for (;; cursor->has_next_gap = false) {
        if (!cursor->has_next_gap)
            cursor->has_next_gap =
                tape_read(&series->spool, &channel->gaps, &cursor->gaps, &cursor->next_gap,
                          sizeof cursor->next_gap, !series->reading.is_plotted) > 0;
        if (!cursor->has_next_gap || cursor->next_gap.reading > reading)
            return cursor->gap.row + (reading - cursor->gap.reading);
        cursor->gap = cursor->next_gap;
    }
}

uint64_t places_run(const struct row_cursor *cursor, uint64_t reading) {
    return cursor->has_next_gap ? cursor->next_gap.reading - reading : UINT64_MAX;
}

void places_time(struct series *series, struct time_cursor *cursor, uint64_t row,
                 char text[TIME_LIMIT + 1]) {
    const struct tape *tape = &series->places.times;
    bool erases = !series_has_next_channel(series) && !series->reading.is_plotted;
    for (; cursor->rows <= row; cursor->rows++) {
        uint8_t size = 0;
        tape_read(&series->spool, tape, &cursor->times, &size, 1, erases);
        tape_read(&series->spool, tape, &cursor->times, text, size, erases);
        text[size] = '\0';
    }
}

static uint64_t find_row(struct series *series, uint64_t reading) {
    return places_row(series, &series->places.cursor.rows, reading);
}

/* Leaves the time of that reading in the place's `end_time`. */
static void find_time(struct series *series, uint64_t reading) {
    struct place_cursor *cursor = &series->places.cursor;
    places_time(series, &cursor->times, find_row(series, reading), cursor->place.end_time);
}

const struct place *places_find(struct series *series, uint64_t start, uint64_t end) {
    struct place *place = &series->places.cursor.place;
    if (series->reading.is_edges) {
        *place = (struct place){start, end, place->edge_end, .edge_end = place->edge_end};
        for (uint64_t vertex = start; vertex < end && vertex < series->graph.vertices; vertex++)
            place->edge_end += series->graph.degrees[vertex];
        return place;
    }
    /* A chunk takes in the empty rows after it, so that the chunks cover the file. */
    place->start = start == 0 ? 0 : find_row(series, start);
    if (series->reading.time) {
        find_time(series, start);
        memcpy(place->start_time, place->end_time, sizeof place->start_time);
        find_time(series, end - 1);
    }
    place->end = find_row(series, end);
    return place;
}

void places_rewind(struct places *places) {
    tape_reader_done(&places->cursor.rows.gaps);
    tape_reader_done(&places->cursor.times.times);
    memset(&places->cursor, 0, sizeof places->cursor);
}
