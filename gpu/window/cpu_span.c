#include "gpu/window/cpu_span.h"

#include <assert.h>

#include "gpu/cpu/vector.h"
#include "protocol/load.h"

typedef doubles real;
#define MOMENTS_FUNCTION static inline
#include "gpu/window/moments.h"

#define ALWAYS_INLINE static inline __attribute__((always_inline))

enum {
    BEFORE_ROW = RUN,
    JUMP_ROW,
    LEVEL_ROWS,
    MIDDLE_ROWS = LEVEL_ROWS + 4,
    EDGE_ROWS = MIDDLE_ROWS + 4,
};
static_assert(EDGE_ROWS + 4 == WINDOW_SPAN_ROWS, "the footprint counts every row");

struct matrix {
    double *cells;
    uint64_t stride;
};

ALWAYS_INLINE double *cell(struct matrix matrix, uint64_t row, uint64_t column) {
    return matrix.cells + row * matrix.stride + column;
}

/* The sample `index` places after the start of each lane's run. */
ALWAYS_INLINE doubles sample(struct matrix matrix, uint64_t column, uint64_t index) {
    return load_lanes(cell(matrix, index % RUN, column + index / RUN));
}

ALWAYS_INLINE struct moments load_moments(struct matrix matrix, uint64_t row, uint64_t column) {
    return (struct moments){
        load_lanes(cell(matrix, row, column)), load_lanes(cell(matrix, row + 1, column)),
        load_lanes(cell(matrix, row + 2, column)), load_lanes(cell(matrix, row + 3, column))};
}

ALWAYS_INLINE void store_moments(struct matrix matrix, uint64_t row, uint64_t column,
                                 struct moments moments) {
    store_lanes(cell(matrix, row, column), moments.low);
    store_lanes(cell(matrix, row + 1, column), moments.high);
    store_lanes(cell(matrix, row + 2, column), moments.sum);
    store_lanes(cell(matrix, row + 3, column), moments.squares);
}

static void load_columns(const struct window_span *span, struct matrix matrix, uint64_t columns) {
    enum {
        BATCH = 4 * RUN * LANES
    };
    const struct segment *segment = span->segment;
    enum dtype dtype = span->recipe->dtype;
    uint64_t limit = window_readable_limit(segment);
    double *before = cell(matrix, BEFORE_ROW, 0);
    before[0] = NAN;
    if (span->first > 0)
        load_doubles(dtype, segment->data, span->first - 1 - segment->first, 1, before);

    for (uint64_t column = 0; column < columns;) {
        double batch[BATCH] __attribute__((aligned(64)));
        uint64_t from = span->first + column * RUN;
        uint64_t wanted = min_u64(BATCH, round_up(columns - column, LANES) * RUN);
        uint64_t readable = min_u64(wanted, limit - min_u64(limit, from));
        load_doubles(dtype, segment->data, from - segment->first, readable, batch);
        for (uint64_t i = readable; i < wanted; i++)
            batch[i] = NAN;
        for (uint64_t i = 0; i < wanted; i += (uint64_t)RUN * LANES, column += LANES)
            for (uint64_t row = 0; row < RUN; row += LANES)
                transpose(&batch[i + row], RUN, cell(matrix, row, column), matrix.stride);
    }
    memcpy(before + 1, cell(matrix, RUN - 1, 0), columns * sizeof(double));
}

/* A run's pivot is its last sample, and a longer stretch has that of its first run. */
ALWAYS_INLINE doubles pivot_of(struct matrix matrix, uint64_t column) {
    return sample(matrix, column, RUN - 1);
}

/* Adds `size` runs from column `from`, which is summarised at the level of that size. */
ALWAYS_INLINE struct moments absorb(struct matrix matrix, struct moments into, doubles pivot,
                                    uint64_t from, uint64_t size) {
    return moments_join(into, moments_shift(load_moments(matrix, LEVEL_ROWS, from),
                                            broadcast((double)(size * RUN)),
                                            pivot_of(matrix, from) - pivot));
}

/* Asks for the next span's part of the input, so that memory is not idle while this one computes.
 */
ALWAYS_INLINE void prefetch(const struct window_span *span, uint64_t size, uint64_t column) {
    const struct segment *segment = span->segment;
    uint64_t first = span->first + span->count + column * RUN;
    for (uint64_t at = 0; first < segment->limit && at < size * RUN * LANES; at += 64)
        __builtin_prefetch((const char *)segment->data + (first - segment->first) * size + at, 0,
                           2);
}

static void summarise_runs(const struct window_span *span, struct matrix matrix, uint64_t columns) {
    enum {
        HALF = RUN / 2
    };
    uint64_t size = dtype_size(span->recipe->dtype);
    for (uint64_t column = 0; column < columns; column += LANES) {
        prefetch(span, size, column);
        /* Two halves side by side, as each step must wait for the one before. */
        doubles pivot = pivot_of(matrix, column);
        doubles early_before = load_lanes(cell(matrix, BEFORE_ROW, column));
        doubles late_before = sample(matrix, column, HALF - 1);
        doubles jump = broadcast(0);
        struct moments early = moments_start(pivot, broadcast(0));
        struct moments late = early;
        const double *row = cell(matrix, 0, column);
#pragma GCC unroll 2
        for (int i = 0; i < HALF; i++, row += matrix.stride) {
            doubles x = load_lanes(row);
            doubles y = load_lanes(row + HALF * matrix.stride);
            early = moments_add(early, pivot, x);
            late = moments_add(late, pivot, y);
            jump =
                greatest(magnitude(x - early_before), greatest(magnitude(y - late_before), jump));
            early_before = x;
            late_before = y;
        }
        store_moments(matrix, LEVEL_ROWS, column, moments_join(early, late));
        store_lanes(cell(matrix, JUMP_ROW, column), jump);
    }
}

/* For each column, the moments of the outer runs that are not in the middle. */
static void summarise_edges(struct matrix matrix, uint64_t columns, uint32_t window) {
    for (uint64_t column = 0; column < columns; column += LANES) {
        struct moments edges = load_moments(matrix, LEVEL_ROWS, column);
        for (uint64_t run = window_middle_runs(window) + 1; run < window_outer_runs(window); run++)
            edges = absorb(matrix, edges, pivot_of(matrix, column), column + run, 1);
        store_moments(matrix, EDGE_ROWS, column, edges);
    }
}

/* For each column, the moments of the `runs` whole runs after it. They are put together from
 * stretches of 1, 2, 4, ... runs, each level made from the one before, in place. */
static void summarise_middles(struct matrix matrix, uint64_t columns, uint64_t runs) {
    uint64_t entries = columns + runs;
    uint64_t taken = 0;
    for (uint64_t size = 1; size <= runs; size *= 2) {
        for (uint64_t column = 0; (runs & size) && column < columns; column += LANES) {
            doubles pivot = pivot_of(matrix, column);
            struct moments middle = taken ? load_moments(matrix, MIDDLE_ROWS, column)
                                          : moments_start(pivot, broadcast(0));
            store_moments(matrix, MIDDLE_ROWS, column,
                          absorb(matrix, middle, pivot, column + 1 + taken, size));
        }
        taken += runs & size;
        entries -= size;
        for (uint64_t column = 0; 2 * size <= runs && column < entries; column += LANES)
            store_moments(matrix, LEVEL_ROWS, column,
                          absorb(matrix, load_moments(matrix, LEVEL_ROWS, column),
                                 pivot_of(matrix, column), column + size, size));
    }
}

struct scan {
    struct matrix matrix;
    struct variance_test test;
    uint64_t window;
    uint64_t middle_runs;
};

ALWAYS_INLINE struct moments middle_of(const struct scan *scan, uint64_t column, doubles pivot) {
    return scan->middle_runs ? load_moments(scan->matrix, MIDDLE_ROWS, column)
                             : moments_start(pivot, broadcast(0));
}

/* Whether bounds rule out every start of every lane's run. */
ALWAYS_INLINE bool is_calm(const struct scan *scan, uint64_t column) {
    const struct variance_test *test = &scan->test;
    doubles pivot = pivot_of(scan->matrix, column);
    struct moments inner = middle_of(scan, column, pivot);
    struct moments outer = moments_join(inner, load_moments(scan->matrix, EDGE_ROWS, column));
    lane_masks may_jump = load_lanes(cell(scan->matrix, JUMP_ROW, column)) >
                          test->threshold * (inner.high - inner.low);
    doubles margin = calm_margin(test, pivot_terms_for(test, pivot), outer);
    return !any_lane(may_jump & ~(margin > broadcast(0)));
}

struct verdicts {
    lane_masks marks, ties;
};

static __attribute__((noinline)) void judge_close_calls(struct moments window, uint64_t size,
                                                        lane_masks close, int bit,
                                                        struct verdicts *verdicts) {
    for (int lane = 0; lane < LANES; lane++) {
        if (!close[lane])
            continue;
        enum verdict verdict = window_judge_extremes(window.low[lane], window.high[lane],
                                                     window.sum[lane], (uint32_t)size);
        verdicts->marks[lane] |= (int64_t)(verdict == VERDICT_YES) << bit;
        verdicts->ties[lane] |= (int64_t)(verdict == VERDICT_TIE) << bit;
    }
}

/* Judges `group` starts from `first` in each lane's run. A group is no longer than the window.
 * Close calls are rare, so they are only noticed, by returning true, unless `is_careful`. */
ALWAYS_INLINE bool judge_group(const struct scan *scan, uint64_t column, int first, int group,
                               bool is_careful, struct verdicts *verdicts) {
    struct matrix matrix = scan->matrix;
    const struct variance_test *test = &scan->test;
    doubles pivot = sample(matrix, column, (uint64_t)(first + group - 1));
    struct moments far = middle_of(scan, column, pivot);
    uint64_t next = (uint64_t)(first + group) + scan->middle_runs * RUN;
    for (; next < (uint64_t)first + scan->window; next++)
        far = moments_add(far, pivot, sample(matrix, column, next));
    struct moments tails[RUN];
    for (int k = 0; k < group; k++) {
        tails[k] = far;
        far = moments_add(far, pivot, sample(matrix, column, next + (uint64_t)k));
    }

    struct pivot_terms terms = pivot_terms_for(test, pivot);
    struct moments head = moments_start(pivot, broadcast(0));
    lane_masks marks = {0};
    lane_masks any_close = {0};
    doubles x = pivot;
    for (int k = group - 1; k >= 0; k--) {
        uint64_t row = first + k ? (uint64_t)(first + k - 1) : BEFORE_ROW;
        doubles before = load_lanes(cell(matrix, row, column));
        head = moments_add(head, pivot, x);
        struct moments window = moments_join(head, tails[k]);
        doubles range = window.high - window.low;
        lane_masks jumps = magnitude(x - before) > test->threshold * range;
        doubles margin = variance_margin(test, terms, window);
        lane_masks close = jumps & ((magnitude(margin) <= variance_doubt(test, terms, range)) |
                                    (range > broadcast(OVERFLOWING_RANGE)));
        lane_masks marked = jumps & (margin > broadcast(0));
        marks = marks + marks - (is_careful ? marked & ~close : marked);
        any_close |= close;
        if (is_careful && any_lane(close))
            judge_close_calls(window, scan->window, close, first + k, verdicts);
        x = before;
    }
    verdicts->marks |= marks << first;
    return any_lane(any_close);
}

static __attribute__((noinline)) struct verdicts judge_carefully(const struct scan *scan,
                                                                 uint64_t column, int group) {
    struct verdicts verdicts = {0};
    for (int first = 0; first < RUN; first += group)
        (void)judge_group(scan, column, first, group, true, &verdicts);
    return verdicts;
}

ALWAYS_INLINE bool judge_runs(const struct scan *scan, const struct window_span *span,
                              uint64_t columns, int group) {
    bool has_ties = false;
    for (uint64_t column = 0; column < columns; column += LANES) {
        struct verdicts verdicts = {0};
        bool is_close = false;
        bool is_ruled_out = group == RUN && is_calm(scan, column);
        for (int first = 0; !is_ruled_out && first < RUN; first += group)
            is_close |= judge_group(scan, column, first, group, false, &verdicts);
        if (is_close) {
            verdicts = judge_carefully(scan, column, group);
            has_ties |= any_lane(verdicts.ties != 0);
        }
        typedef uint16_t run_bits __attribute__((vector_size(2 * LANES)));
        run_bits marks = __builtin_convertvector(verdicts.marks, run_bits);
        run_bits ties = __builtin_convertvector(verdicts.ties, run_bits);
        memcpy((uint8_t *)span->marks + 2 * column, &marks, sizeof marks);
        memcpy((uint8_t *)span->ties + 2 * column, &ties, sizeof ties);
    }
    return has_ties;
}

bool ISA_NAME(window_mark_span)(const struct window_span *span) {
    uint32_t window = (uint32_t)span->recipe->params.window.window;
    double threshold = span->recipe->params.window.threshold;
    struct window_bounds bounds = window_bounds_for(window, threshold, DBL_EPSILON / 2, DBL_MIN);
    struct scan scan = {
        .matrix = {span->scratch, window_span_stride(window)},
        .test = {broadcast(threshold), broadcast(1.0 / window),
                 broadcast(1.0 / (window_outer_runs(window) * RUN)),
                 broadcast(bounds.of_range_squared), broadcast(bounds.of_size),
                 broadcast(bounds.of_pivot), broadcast(bounds.floor)},
        .window = window,
        .middle_runs = window_middle_runs(window),
    };
    uint64_t columns = round_up(divide_up(span->count, RUN), LANES);
    load_columns(span, scan.matrix, columns + window_outer_runs(window));
    switch (window_group(window)) {
    case RUN:
        summarise_runs(span, scan.matrix, columns + window_outer_runs(window));
        summarise_edges(scan.matrix, columns, window);
        summarise_middles(scan.matrix, columns, scan.middle_runs);
        return judge_runs(&scan, span, columns, RUN);
    case 4:
        return judge_runs(&scan, span, columns, 4);
    default:
        return judge_runs(&scan, span, columns, 1);
    }
}
