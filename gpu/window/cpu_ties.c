#include "gpu/window/cpu_ties.h"

#include "gpu/window/rule.h"
#include "protocol/load.h"

static uint64_t recent(const struct tie_judge *judge, uint64_t lag) {
    return (judge->count - lag) % REMEMBERED_TIES;
}

/* Whether the samples [from, to) equal those `period` before them. */
static bool repeats(const struct tie_judge *judge, uint64_t from, uint64_t to, uint64_t period) {
    uint64_t size = dtype_size(judge->recipe->dtype);
    const uint8_t *bytes = judge->segment->data;
    bytes += (from - judge->segment->first) * size;
    return memcmp(bytes, bytes - period * size, (to - from) * size) == 0;
}

/* How many ties ago the same window came up, or 0. */
static uint64_t find_repeat(struct tie_judge *judge, uint64_t start) {
    uint64_t window = judge->recipe->params.window.window;
    if (judge->lag && judge->starts[recent(judge, judge->lag)] + judge->period == start) {
        uint64_t compared = max_u64(start, judge->starts[recent(judge, 1)] + window);
        if (repeats(judge, compared, start + window, judge->period))
            return judge->lag;
    }
    /* Searching must cost less than the rule that it may save. */
    uint64_t most = min_u64(min_u64(judge->count, REMEMBERED_TIES), window / 8);
    for (uint64_t lag = 1; lag <= most; lag++) {
        judge->period = start - judge->starts[recent(judge, lag)];
        if (repeats(judge, start, start + window, judge->period))
            return lag;
    }
    return 0;
}

bool tie_judge_decide(struct tie_judge *judge, uint64_t start) {
    const struct window_params *params = &judge->recipe->params.window;
    judge->lag = find_repeat(judge, start);
    bool verdict = false;
    if (judge->lag) {
        verdict = judge->verdicts[recent(judge, judge->lag)];
    } else {
        load_doubles(judge->recipe->dtype, judge->segment->data, start - judge->segment->first,
                     params->window, judge->samples);
        verdict = window_is_volatile(judge->samples, (uint32_t)params->window, params->threshold);
        judge->steps += params->window;
    }
    judge->starts[recent(judge, 0)] = start;
    judge->verdicts[recent(judge, 0)] = verdict;
    judge->count++;
    return verdict;
}
