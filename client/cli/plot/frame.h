/* A picture's page, and the frame of each panel on it: captions, axes, and where values lie. */
#pragma once

#include <stdio.h>

#include "client/cli/input/places.h"

enum {
    FRAME_LEFT = 84,
    FRAME_WIDTH = 830,
    FRAME_HEIGHT = 170,
    STRIP_HEIGHT = 20, /* above the frame */
    TICK_LIMIT = 9,
};

/* Positions along the bottom. */
struct axis {
    uint64_t length;
    size_t count;
    struct tick {
        uint64_t position;
        char label[TIME_LIMIT + 1];
    } ticks[TICK_LIMIT];
};

enum axis_kind {
    AXIS_COUNTS,
    AXIS_BYTES,
    AXIS_TEXT, /* leaves room for long labels, which the caller fills in */
};

struct frame {
    FILE *file;
    double top;
    uint64_t length;
    long double low, high; /* their difference may pass the largest double */
};

struct grouped {
    char text[sizeof "18,446,744,073,709,551,615"];
};

/* With its thousands set apart. */
struct grouped spell_grouped(uint64_t number);
void axis_init(struct axis *axis, uint64_t length, enum axis_kind kind);

/* A failure to write shows in ferror(file). Any text may be a user's. */
void page_begin(FILE *file, size_t panels, const char *title);
void page_end(FILE *file);

/* Draws the axes of the page's panel of that number, for values from `least` to `most`. */
struct frame frame_begin(FILE *file, size_t panel, const struct axis *axis, double least,
                         double most);
void frame_caption(const struct frame *frame, const char *name, const char *summary,
                   const char *legend);
double frame_x(const struct frame *frame, double position);
double frame_y(const struct frame *frame, long double value);
