/* What a thread does with its run, once it knows the middle of its windows. */
#pragma once

#include "gpu/window/judges.cuh"

/* Adds a run's samples to `into`, and finds its largest jump. */
template <class real, class math = precision<real>>
__device__ __forceinline__ real summarise_run(typename math::moments &into, real pivot,
                                              const real *run, real before) {
    real jump = 0;
#pragma unroll
    for (int k = 0; k < RUN; k++) {
        real x = run[k];
        into = math::moments_add(into, pivot, x);
        jump = math::greatest(jump, fabs(x - before));
        before = x;
    }
    return jump;
}

/* Whether bounds rule out every start of the whole warp. `inner` is in all of the run's windows,
 * and they are all in `outer`. */
template <class real, class math = precision<real>>
__device__ __forceinline__ bool
is_warp_calm(const typename judge<real>::constants &c, judge<real> &verdicts, real pivot,
             real before, real jump, typename math::moments inner, typename math::moments outer) {
    verdicts.see_extremes(c, math::least(outer.low, before), math::greatest(outer.high, before));
    real margin = math::calm_margin(&c.test, math::pivot_terms_for(&c.test, pivot), outer);
    return __all_sync(~0U, !judge<real>::may_jump(c, jump, inner.high - inner.low) | (margin > 0));
}

/* Judges the GROUP starts from `near`. Besides its own samples up to the group's last, the window
 * of start k holds `middle`, and far(0) to far(k - 1). `middle` includes the group's last sample.
 */
template <int GROUP, class real, class Far, class math = precision<real>>
__device__ __forceinline__ void
judge_group(const typename judge<real>::constants &c, judge<real> &verdicts, real pivot,
            real before, const real *near, typename math::moments middle, Far far) {
    typename math::moments tails[GROUP] = {middle};
#pragma unroll
    for (int k = 1; k < GROUP; k++)
        tails[k] = math::moments_add(tails[k - 1], pivot, far(k - 1));

    auto terms = math::pivot_terms_for(&c.test, pivot);
    auto head = math::moments_start(pivot, 0);
    real x = near[GROUP - 1];
#pragma unroll
    for (int done = 0; done < GROUP; done++) {
        int k = GROUP - 1 - done;
        real previous = k ? near[k - 1] : before;
        verdicts.see(c, terms, done ? math::moments_join(head, tails[k]) : tails[k],
                     fabs(x - previous));
        x = previous;
        head = math::moments_add(head, pivot, x);
    }
    if (GROUP < RUN) /* for whole runs, is_warp_calm has seen them */
        verdicts.see_extremes(c, math::least(head.low, tails[GROUP - 1].low),
                              math::greatest(head.high, tails[GROUP - 1].high));
}
