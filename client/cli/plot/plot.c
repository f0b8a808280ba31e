#include "client/cli/plot/plot.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "client/cli/plot/panels.h"
#include "protocol/load.h"
#include "protocol/util.h"

enum {
    PLOTTED_LIMIT = 64, /* channels */
    STRIDE = 1024,      /* samples that are converted at once */
};

struct plot {
    const struct arguments *arguments;
    FILE *file;
    size_t panels; /* that are drawn */
    struct axis axis;
    uint64_t bytes;

    /* Of the current channel, or for bytes of all files. */
    struct {
        uint64_t samples, last_end;
        bool has_offset;
        uint64_t offset; /* the latest, with --offsets */
        struct row_cursor sample_rows, cut_rows;
        struct trace trace, weights;
    } seen;
};

static enum input_kind kind_of(const struct plot *plot) {
    return plot->arguments->method->input;
}

struct plot *plot_new(const struct arguments *arguments, int fd) {
    struct plot *plot = calloc(1, sizeof *plot);
    int copy = plot ? fcntl(fd, F_DUPFD_CLOEXEC, 0) : -1;
    if (copy >= 0 && (plot->file = fdopen(copy, "w"))) {
        plot->arguments = arguments;
        return plot;
    }
    if (copy >= 0)
        close(copy);
    free(plot);
    return NULL;
}

static void forget_channel(struct plot *plot) {
    tape_reader_done(&plot->seen.sample_rows.gaps);
    tape_reader_done(&plot->seen.cut_rows.gaps);
    memset(&plot->seen, 0, sizeof plot->seen);
}

void plot_free(struct plot *plot) {
    if (!plot)
        return;
    forget_channel(plot);
    (void)fclose(plot->file);
    free(plot);
}

bool plot_begin_channel(struct plot *plot, const struct series *series, struct error *error) {
    if (kind_of(plot) != INPUT_BYTES)
        forget_channel(plot);
    return series->channel_count <= PLOTTED_LIMIT ||
           FAIL(error, ERROR_BAD_PARAMETER,
                "--plot draws at most %d columns, not %zu: choose some with --column",
                PLOTTED_LIMIT, series->channel_count);
}

/* Turns running totals into weights. Returns how many there are. */
static size_t load_differences(struct plot *plot, enum dtype dtype, struct block block,
                               size_t first, size_t count, double *weights) {
    uint64_t offsets[STRIDE];
    load_integers(dtype, block.data, first, count, offsets);
    size_t made = 0;
    for (size_t i = 0; i < count; i++) {
        if (plot->seen.has_offset)
            weights[made++] = (double)(offsets[i] - plot->seen.offset);
        plot->seen.has_offset = true;
        plot->seen.offset = offsets[i];
    }
    return made;
}

static void place_samples(struct plot *plot, struct series *series, const double *samples,
                          size_t count) {
    for (size_t done = 0, part; done < count; done += part) {
        uint64_t row = places_row(series, &plot->seen.sample_rows, plot->seen.samples);
        part = min_u64(count - done, places_run(&plot->seen.sample_rows, plot->seen.samples));
        trace_add(&plot->seen.trace, row, samples + done, part);
        plot->seen.samples += part;
    }
}

void plot_add_samples(struct plot *plot, struct series *series, struct block block) {
    const struct recipe *recipe = &plot->arguments->recipe;
    bool has_offsets = recipe->method == METHOD_BUDGET && recipe->params.budget.offsets;
    size_t total = kind_of(plot) == INPUT_BYTES ? 0 : block.size / dtype_size(series->dtype);
    for (size_t first = 0; first < total; first += STRIDE) {
        double samples[STRIDE];
        size_t count = min_u64(total - first, STRIDE);
        if (has_offsets)
            count = load_differences(plot, series->dtype, block, first, count, samples);
        else
            load_doubles(series->dtype, block.data, first, count, samples);
        place_samples(plot, series, samples, count);
    }
}

static void begin_page(const struct plot *plot, size_t panels) {
    char *const *files = plot->arguments->files;
    char title[PATH_MAX];
    (void)snprintf(title, sizeof title, "%s%s, by %s",
                   strcmp(files[0], "-") == 0 ? "standard input" : files[0],
                   files[1] ? " and more" : "", plot->arguments->method->name);
    page_begin(plot->file, panels, title);
}

/* The channels share their axis, so that they line up. */
static void set_axis(struct plot *plot, struct series *series) {
    struct axis *axis = &plot->axis;
    axis_init(axis, plot->seen.samples + places_skipped(series),
              series->reading.time ? AXIS_TEXT : AXIS_COUNTS);
    struct time_cursor times = {0};
    for (size_t i = 0; series->reading.time && i < axis->count; i++)
        places_time(series, &times, axis->ticks[i].position, axis->ticks[i].label);
    tape_reader_done(&times.times);
}

static void draw_channel(struct plot *plot, struct series *series) {
    bool has_weights = kind_of(plot) == INPUT_INTEGERS;
    if (plot->panels == 0) {
        begin_page(plot, max_u64(series->channel_count, 1) * (1 + has_weights));
        set_axis(plot, series);
    }
    bool is_named = series->reading.columns != NULL;
    struct panel panel = {plot->file, plot->panels++, is_named ? series_label(series) : "",
                          &plot->seen.trace};
    trace_extend(&plot->seen.trace, plot->axis.length);
    draw_series(panel, &plot->axis,
                unit_name(&series->reading, places_skipped(series) > 0, plot->axis.length));
    if (has_weights)
        draw_weights((struct panel){plot->file, plot->panels++, panel.name, &plot->seen.weights},
                     plot->arguments->recipe.params.budget.budget);
}

static void add_sizes(struct plot *plot, const struct portion *portion) {
    for (uint64_t i = 0; i < portion_count(portion); i++) {
        uint64_t end = portion->result->ends[portion->first + i];
        trace_mark(&plot->seen.trace, end - plot->seen.last_end);
        plot->bytes += end - plot->seen.last_end;
        plot->seen.last_end = end;
    }
    if (portion->result->last)
        plot->seen.last_end = 0;
}

static void add_weights(struct trace *trace, const gpuchunk_result *result) {
    const gpuchunk_column *column = gpuchunk_result_column(result, "weight");
    for (uint64_t first = 0; column && first < result->count; first += STRIDE) {
        double weights[STRIDE];
        size_t count = min_u64(result->count - first, STRIDE);
        load_doubles(DTYPE_U64, column->data, first, count, weights);
        trace_add(trace, trace->length, weights, count);
    }
}

/* Keeping pace with the daemon finds the file's pages still cached. */
static bool catch_up(struct plot *plot, struct series *series, const gpuchunk_result *result,
                     struct error *error) {
    while (series->is_in_place && !series->at_end &&
           (result->last || plot->seen.samples < result->start + result->length)) {
        struct block block;
        if (!series_read(series, &block, error))
            return false;
        plot_add_samples(plot, series, block);
    }
    return true;
}

bool plot_add_cuts(struct plot *plot, const struct portion *portion, struct error *error) {
    if (kind_of(plot) == INPUT_BYTES) {
        add_sizes(plot, portion);
        return true;
    }
    const gpuchunk_result *result = portion->result;
    struct series *series = portion->series;
    if (!catch_up(plot, series, result, error))
        return false;
    /* A chunk's end is a cut once another chunk follows. */
    bool has_gaps = places_skipped(series) > 0;
    for (uint64_t i = 0; i < result->count; i++) {
        uint64_t start = plot->seen.last_end;
        if (start > 0)
            trace_mark(&plot->seen.trace,
                       has_gaps ? places_row(series, &plot->seen.cut_rows, start) : start);
        plot->seen.last_end = result->ends[i];
    }
    add_weights(&plot->seen.weights, result);
    if (result->last)
        draw_channel(plot, series);
    return spool_check(&series->spool, error);
}

bool plot_finish(struct plot *plot) {
    if (kind_of(plot) == INPUT_BYTES) {
        begin_page(plot, 1);
        draw_sizes((struct panel){plot->file, 0, "", &plot->seen.trace}, plot->bytes);
    }
    page_end(plot->file);
    return fflush(plot->file) == 0 && !ferror(plot->file);
}
