#include "gpu/stages.h"

#include "gpu/budget/budget.h"
#include "gpu/fastcdc/fastcdc.h"
#include "gpu/shift/shift.h"
#include "gpu/window/window.h"
#include "gpu/xet/xet.h"

#ifdef HAVE_CUDA
#define ON_CUDA(stages) &(stages)
#else
#define ON_CUDA(stages) NULL
#endif

static const struct method_stages table[METHOD_COUNT] = {
    [METHOD_WINDOW] = {window_traits, {&window_on_cpu, ON_CUDA(window_on_cuda)}, NULL},
    [METHOD_SHIFT] = {shift_traits, {&shift_on_cpu, ON_CUDA(shift_on_cuda)}, NULL},
    [METHOD_FASTCDC] = {fastcdc_traits,
                        {&fastcdc_on_cpu, ON_CUDA(fastcdc_on_cuda)},
                        fastcdc_format},
    [METHOD_XET] = {xet_traits, {&xet_on_cpu, ON_CUDA(xet_on_cuda)}, xet_format},
    [METHOD_BUDGET] = {budget_traits, {&budget_on_cpu, ON_CUDA(budget_on_cuda)}, NULL},
};

const struct method_stages *method_stages_of(const struct recipe *recipe) {
    return &table[recipe->method];
}

struct traits traits_of(const struct recipe *recipe) {
    return table[recipe->method].traits(recipe);
}

const struct stages *stages_of(const struct recipe *recipe, const struct driver *driver) {
    return table[recipe->method].on[driver->backend];
}
