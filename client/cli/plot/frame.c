#include "client/cli/plot/frame.h"

#include <inttypes.h>
#include <math.h>

#include "client/cli/quote.h"
#include "client/cli/record.h"
#include "protocol/util.h"

enum {
    PAGE_WIDTH = 960,
    TITLE_HEIGHT = 30,
    CAPTION_HEIGHT = 44,
    NOTE_DEPTH = FRAME_HEIGHT + 36, /* below the frame's top */
    PANEL_HEIGHT = CAPTION_HEIGHT + NOTE_DEPTH + 6,
    LETTER_WIDTH = 6,
    VALUE_STEPS = 8,
    TEXT_STEPS = 5,
    /* In characters. */
    TITLE_LIMIT = 90,
    NAME_LIMIT = 44,
    LABEL_LIMIT = 26,
};

#define LONGEST_VALUE 1e6L /* in steps; past it, labels count from a base */

struct grouped spell_grouped(uint64_t number) {
    char digits[sizeof(struct grouped)];
    int count = sprintf(digits, "%" PRIu64, number);
    struct grouped grouped = {""};
    char *at = grouped.text;
    for (int i = 0; i < count; i++) {
        if (i > 0 && (count - i) % 3 == 0)
            *at++ = ',';
        *at++ = digits[i];
    }
    return grouped;
}

/* The least of 1, 2 and 5 times a power of ten that is no less. */
static long double round_step(long double least) {
    long double power = powl(10, floorl(log10l(least)));
    return power * (least <= power ? 1 : least <= 2 * power ? 2 : least <= 5 * power ? 5 : 10);
}

void axis_init(struct axis *axis, uint64_t length, enum axis_kind kind) {
    uint64_t least = max_u64(divide_up(length, kind == AXIS_TEXT ? TEXT_STEPS : TICK_LIMIT - 1), 1);
    uint64_t step = kind == AXIS_BYTES ? 1 : (uint64_t)roundl(round_step(least));
    while (step < least)
        step *= 2;
    axis->length = length;
    axis->count = 0;
    for (uint64_t at = 0; at + (kind == AXIS_TEXT) <= length; at += step) {
        struct tick *tick = &axis->ticks[axis->count++];
        tick->position = at;
        (void)snprintf(tick->label, sizeof tick->label, "%s",
                       kind == AXIS_BYTES && at > 0 ? spell_bytes(at).text
                                                    : spell_grouped(at).text);
    }
}

static bool begins_character(char byte) {
    return ((uint8_t)byte & 0xc0) != 0x80;
}

/* Spelled as in a table, which leaves only characters that XML allows. Long text loses its middle.
 */
static void print_text(FILE *file, const char *text, size_t limit) {
    char quoted[QUOTED_ROOM];
    size_t count = 0;
    for (const char *at = quote(quoted, FORMAT_TABLE, text); *at; at++)
        count += begins_character(*at);
    size_t seen = 0;
    for (const char *at = quoted; *at; at++) {
        seen += begins_character(*at);
        if (count > limit && seen >= limit / 2 && seen <= count - limit / 2)
            (void)fputs(seen == limit / 2 && begins_character(*at) ? "&#8230;" : "", file);
        else if (strchr("<>&", *at))
            (void)fprintf(file, "&#%d;", *at);
        else
            (void)fputc(*at, file);
    }
}

void page_begin(FILE *file, size_t panels, const char *title) {
    size_t height = TITLE_HEIGHT + panels * PANEL_HEIGHT;
    (void)fprintf(file,
                  "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%zu' viewBox='0 0 %d "
                  "%zu' font-family='sans-serif' font-size='11' fill='#333'>\n"
                  "<style>\npath{fill:none;stroke-linejoin:round}\n"
                  ".grid{stroke:#e4e4e4}\n.axis{stroke:#888}\n"
                  ".range{fill:#2875c0;fill-opacity:.4;stroke:#a9c8e6;stroke-linecap:round}\n"
                  ".line{stroke:#1b5a96;stroke-linecap:round}\n.dots{stroke:#1b5a96;stroke-width:3;"
                  "stroke-linecap:round}\n"
                  ".cuts,.limit{stroke:#d9480f}\n.limit{stroke-dasharray:5 3}\n"
                  ".density{fill:#d9480f}\n.sizes{fill:#3d7ab8;stroke:#fff}\n.missing{fill:#555}\n"
                  "</style>\n<rect width='100%%' height='100%%' fill='#fff'/>\n"
                  "<text x='%d' y='24' font-size='15'>",
                  PAGE_WIDTH, height, PAGE_WIDTH, height, FRAME_LEFT);
    print_text(file, title, TITLE_LIMIT);
    (void)fputs("</text>\n", file);
}

void page_end(FILE *file) {
    (void)fputs("</svg>\n", file);
}

double frame_x(const struct frame *frame, double position) {
    return FRAME_LEFT + FRAME_WIDTH * position / (double)max_u64(frame->length, 1);
}

double frame_y(const struct frame *frame, long double value) {
    return frame->top + (double)((frame->high - value) / (frame->high - frame->low)) * FRAME_HEIGHT;
}

static void draw_values(const struct frame *frame) {
    long double step = round_step((frame->high - frame->low) / VALUE_STEPS);
    long double first = ceill(frame->low / step);
    long double base = fabsl(first) > LONGEST_VALUE ? first : 0;
    for (int i = 0; i <= VALUE_STEPS && (first + i) * step <= frame->high; i++) {
        double y = frame_y(frame, (first + i) * step);
        (void)fprintf(frame->file,
                      "<path class='grid' d='M%d %.1fh%d'/>"
                      "<text x='%d' y='%.1f' text-anchor='end'>%s%.8Lg</text>\n",
                      FRAME_LEFT, y, FRAME_WIDTH, FRAME_LEFT - 6, y + 4, base != 0 ? "+" : "",
                      (first - base + i) * step);
    }
    if (base != 0)
        (void)fprintf(frame->file,
                      "<text x='%d' y='%.0f' fill='#777'>values count from %.17Lg</text>\n",
                      FRAME_LEFT, frame->top + NOTE_DEPTH, base * step);
}

static void draw_positions(const struct frame *frame, const struct axis *axis) {
    double bottom = frame->top + FRAME_HEIGHT;
    (void)fprintf(frame->file, "<path class='axis' d='M%d %.0fh%d'/>\n", FRAME_LEFT, bottom,
                  FRAME_WIDTH);
    for (const struct tick *tick = axis->ticks; tick < axis->ticks + axis->count; tick++) {
        double x = frame_x(frame, (double)tick->position);
        double reach = (double)min_u64(strlen(tick->label), LABEL_LIMIT) * LETTER_WIDTH / 2;
        if (x + reach > PAGE_WIDTH)
            continue;
        (void)fprintf(frame->file,
                      "<path class='axis' d='M%.1f %.0fv7'/>"
                      "<text class='tick' x='%.1f' y='%.0f' text-anchor='middle'>",
                      x, bottom, x, bottom + 20);
        print_text(frame->file, tick->label, LABEL_LIMIT);
        (void)fputs("</text>\n", frame->file);
    }
}

struct frame frame_begin(FILE *file, size_t panel, const struct axis *axis, double least,
                         double most) {
    long double margin = most > least ? ((long double)most - least) / 25 : fmax(fabs(most) / 8, 1);
    struct frame frame = {file, (double)(TITLE_HEIGHT + panel * PANEL_HEIGHT + CAPTION_HEIGHT),
                          axis->length, least == 0 && most > 0 ? 0 : least - margin, most + margin};
    draw_values(&frame);
    draw_positions(&frame, axis);
    return frame;
}

void frame_caption(const struct frame *frame, const char *name, const char *summary,
                   const char *legend) {
    double y = frame->top - STRIP_HEIGHT - 7;
    (void)fprintf(frame->file, "<text x='%d' y='%.0f' font-size='12'><tspan font-weight='bold'>",
                  FRAME_LEFT, y);
    print_text(frame->file, name, NAME_LIMIT);
    (void)fprintf(frame->file,
                  "</tspan>%s%s</text>\n"
                  "<text x='%d' y='%.0f' text-anchor='end' fill='#777'>%s</text>\n",
                  *name ? ": " : "", summary, FRAME_LEFT + FRAME_WIDTH, frame->top + NOTE_DEPTH,
                  legend);
}
