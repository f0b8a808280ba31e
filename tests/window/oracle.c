#include "tests/window/oracle.h"

#include <math.h>
#include <stdbool.h>

static bool is_flagged(const double *x, uint64_t i, uint64_t w, double t) {
    double smallest = x[i];
    double largest = x[i];
    double sum = 0;
    for (uint64_t k = i; k < i + w; k++) {
        if (!isfinite(x[k]))
            return false;
        smallest = x[k] < smallest ? x[k] : smallest;
        largest = x[k] > largest ? x[k] : largest;
        sum += x[k];
    }
    if (!(fabs(x[i] - x[i - 1]) > t * (largest - smallest)))
        return false;
    double mean = sum / (double)w;
    double squares = 0;
    for (uint64_t k = i; k < i + w; k++)
        squares += (x[k] - mean) * (x[k] - mean);
    return squares / (double)w > t * mean;
}

uint64_t oracle_window(const double *x, uint64_t length, const struct window_params *params,
                       uint64_t *ends) {
    uint64_t count = 0;
    uint64_t start = 0;
    for (uint64_t i = 0; i < length; i++) {
        uint64_t size = i + 1 - start;
        if (i + 1 == length || size == params->lengths.max ||
            (size >= params->lengths.min && i >= 1 && i + params->window < length &&
             is_flagged(x, i, params->window, params->threshold)))
            start = ends[count++] = i + 1;
    }
    return count;
}
