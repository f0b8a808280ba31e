#include "client/cli/plot/panels.h"

#include <math.h>

#include "client/cli/record.h"
#include "protocol/util.h"

enum {
    DENSITY_BARS = 256,
    SIZE_BARS = 96,
    DOTTED_LENGTH = 120,
    WORDS_ROOM = 200,
};

static const char *plural(uint64_t count) {
    return count == 1 ? "" : "s";
}

static double x_of_bucket(const struct frame *frame, const struct trace *trace, size_t index) {
    return frame_x(frame, (double)min_u64((uint64_t)index << trace->shift, frame->length));
}

static void print_point(const struct frame *frame, const struct trace *trace, size_t index,
                        char verb, long double value) {
    double x = (x_of_bucket(frame, trace, index) + x_of_bucket(frame, trace, index + 1)) / 2;
    (void)fprintf(frame->file, "%c%.1f %.1f", verb, x, frame_y(frame, value));
}

/* A stretch passes over buckets with no readings, and ends where all are missing. */
static size_t find_stretch_end(const struct trace *trace, size_t index) {
    while (index < trace_bucket_count(trace) &&
           (trace->buckets[index].count > 0 || trace->buckets[index].missing == 0))
        index++;
    return index;
}

static void draw_range(const struct frame *frame, const struct trace *trace, size_t first,
                       size_t end) {
    (void)fputs("<path class='range' d='", frame->file);
    for (size_t i = first; i < end; i++)
        if (trace->buckets[i].count > 0)
            print_point(frame, trace, i, i == first ? 'M' : ' ', trace->buckets[i].most);
    for (size_t i = end; i-- > first;)
        if (trace->buckets[i].count > 0)
            print_point(frame, trace, i, ' ', trace->buckets[i].least);
    (void)fputs("z'/>\n", frame->file);
}

static void draw_means(const struct frame *frame, const struct trace *trace, size_t first,
                       size_t end, bool as_dots) {
    (void)fprintf(frame->file, "<path class='%s' d='", as_dots ? "dots" : "line");
    for (size_t i = first; i < end; i++) {
        const struct bucket *bucket = &trace->buckets[i];
        if (bucket->count == 0)
            continue;
        print_point(frame, trace, i, i == first || as_dots ? 'M' : ' ',
                    bucket->sum / bucket->count);
        (void)fputs(as_dots ? "h0" : "", frame->file);
    }
    (void)fputs("'/>\n", frame->file);
}

static void draw_samples(const struct frame *frame, const struct trace *trace) {
    for (size_t first = 0; first < trace_bucket_count(trace); first++) {
        if (trace->buckets[first].count == 0)
            continue;
        size_t end = find_stretch_end(trace, first);
        bool is_lone = trace_sum(trace, first + 1, end - first - 1).count == 0;
        if (trace->shift > 0)
            draw_range(frame, trace, first, end);
        if (!is_lone)
            draw_means(frame, trace, first, end, false);
        if (is_lone || trace->length <= DOTTED_LENGTH)
            draw_means(frame, trace, first, end, true);
        first = end;
    }
}

/* No narrower or lower than can be seen. */
static void print_bar(const struct frame *frame, const struct trace *trace, size_t first,
                      size_t end, double bottom, double height) {
    double left = x_of_bucket(frame, trace, first);
    (void)fprintf(frame->file, "M%.1f %.0fv-%.1fH%.1fV%.0fz", left, bottom, fmax(height, 1.5),
                  fmax(x_of_bucket(frame, trace, end), left + 1), bottom);
}

static void draw_missing(const struct frame *frame, const struct trace *trace) {
    (void)fputs("<path class='missing' d='", frame->file);
    for (size_t first = 0, end = 0; first < BUCKET_LIMIT; first = ++end) {
        while (end < BUCKET_LIMIT && trace->buckets[end].missing > 0)
            end++;
        if (end > first)
            print_bar(frame, trace, first, end, frame->top + FRAME_HEIGHT + 5, 4);
    }
    (void)fputs("'/>\n", frame->file);
}

/* The trace's marks, counted in bars of whole buckets. */
struct bars {
    size_t buckets; /* in each */
    uint64_t tallest;
};

static struct bars find_bars(const struct trace *trace, size_t limit) {
    struct bars bars = {1, 0};
    while (bars.buckets * limit < trace_bucket_count(trace))
        bars.buckets *= 2;
    for (size_t i = 0; i < BUCKET_LIMIT; i += bars.buckets)
        bars.tallest = max_u64(bars.tallest, trace_sum(trace, i, bars.buckets).marks);
    return bars;
}

static void draw_bars(const struct frame *frame, const struct trace *trace, const char *class,
                      struct bars bars, double bottom, double height) {
    (void)fprintf(frame->file, "<path class='%s' d='", class);
    for (size_t i = 0; i < BUCKET_LIMIT; i += bars.buckets) {
        uint64_t marks = trace_sum(trace, i, bars.buckets).marks;
        if (marks > 0)
            print_bar(frame, trace, i, i + bars.buckets, bottom,
                      height * (double)marks / (double)bars.tallest);
    }
    (void)fputs("'/>\n", frame->file);
}

/* Many lines would hide the series, so their density is then drawn above it. */
static void draw_cuts(const struct frame *frame, const struct trace *trace,
                      char legend[WORDS_ROOM]) {
    if (trace->mark_count > EXACT_MARK_LIMIT) {
        struct bars bars = find_bars(trace, DENSITY_BARS);
        draw_bars(frame, trace, "density", bars, frame->top - 2, STRIP_HEIGHT - 2);
        (void)snprintf(legend, WORDS_ROOM, "above: up to %s cut%s per %s",
                       spell_grouped(bars.tallest).text, plural(bars.tallest),
                       spell_grouped((uint64_t)bars.buckets << trace->shift).text);
        return;
    }
    (void)fputs("<path class='cuts' d='", frame->file);
    for (size_t i = 0; i < trace->mark_count; i++)
        (void)fprintf(frame->file, "M%.1f %.0fv%d", frame_x(frame, (double)trace->first_marks[i]),
                      frame->top, FRAME_HEIGHT);
    (void)fputs("'/>\n", frame->file);
}

static void explain_range(const struct trace *trace, char legend[WORDS_ROOM]) {
    size_t used = strlen(legend);
    if (trace->shift > 0)
        (void)snprintf(legend + used, WORDS_ROOM - used, "%smean and range per %s",
                       used ? "; " : "", spell_grouped((uint64_t)1 << trace->shift).text);
}

void draw_series(struct panel panel, const struct axis *axis, const char *units) {
    const struct trace *trace = panel.trace;
    struct bucket all = trace_sum(trace, 0, BUCKET_LIMIT);
    struct frame frame = frame_begin(panel.file, panel.number, axis, all.least, all.most);
    char legend[WORDS_ROOM] = "";
    draw_cuts(&frame, trace, legend);
    draw_samples(&frame, trace);
    draw_missing(&frame, trace);
    explain_range(trace, legend);

    char summary[WORDS_ROOM];
    uint64_t chunks = all.count + all.missing > 0 ? trace->mark_count + 1 : 0;
    int size = sprintf(summary, "%s chunk%s in %s %s", spell_grouped(chunks).text, plural(chunks),
                       spell_grouped(axis->length).text, units);
    if (all.missing > 0)
        (void)sprintf(summary + size, ", %s missing", spell_grouped(all.missing).text);
    frame_caption(&frame, panel.name, summary, legend);
}

void draw_weights(struct panel panel, uint64_t budget) {
    struct bucket all = trace_sum(panel.trace, 0, BUCKET_LIMIT);
    struct axis axis;
    axis_init(&axis, all.count, AXIS_COUNTS);
    struct frame frame =
        frame_begin(panel.file, panel.number, &axis, 0, fmax(all.most, (double)budget));
    draw_samples(&frame, panel.trace);
    (void)fprintf(panel.file, "<path class='limit' d='M%d %.1fh%d'/>\n", FRAME_LEFT,
                  frame_y(&frame, budget), FRAME_WIDTH);
    char summary[WORDS_ROOM];
    char legend[WORDS_ROOM] = "";
    (void)sprintf(summary, "each chunk's weight, on average %.1Lf%% of the budget of %s",
                  100 * all.sum / max_u64(all.count, 1) / budget, spell_grouped(budget).text);
    explain_range(panel.trace, legend);
    frame_caption(&frame, panel.name, summary, legend);
}

void draw_sizes(struct panel panel, uint64_t bytes) {
    const struct trace *trace = panel.trace;
    struct bars bars = find_bars(trace, SIZE_BARS);
    uint64_t bar_width = (uint64_t)bars.buckets << trace->shift;
    struct axis axis;
    axis_init(&axis, round_up(trace->length, bar_width), AXIS_BYTES);
    /* Steps of less than a chunk would mean nothing. */
    struct frame frame =
        frame_begin(panel.file, panel.number, &axis, 0, (double)max_u64(bars.tallest, 4));
    double bottom = frame_y(&frame, 0);
    draw_bars(&frame, trace, "sizes", bars, bottom, bottom - frame_y(&frame, bars.tallest));
    uint64_t mean = bytes / max_u64(trace->mark_count, 1);
    (void)fprintf(panel.file, "<path class='limit' d='M%.1f %.0fv%d'/>\n",
                  frame_x(&frame, (double)mean), frame.top, FRAME_HEIGHT);
    char summary[WORDS_ROOM];
    char legend[WORDS_ROOM];
    (void)sprintf(summary, "%s chunk%s in %s: the mean is %s, and the largest %s",
                  spell_grouped(trace->mark_count).text, plural(trace->mark_count),
                  spell_bytes(bytes).text, spell_bytes(mean).text, spell_bytes(trace->length).text);
    (void)sprintf(legend, "chunks by size, in steps of %s", spell_bytes(bar_width).text);
    frame_caption(&frame, panel.name, summary, legend);
}
