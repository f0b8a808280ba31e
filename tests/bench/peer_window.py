"""Prints how many samples a second bottleneck's moving windows get through, for `window`."""

import statistics
import timeit

import bottleneck
import numpy as np

WINDOW, THRESHOLD = 32, 0.1


def flagged(x):
    ahead = slice(WINDOW, -1)  # a moving window is labelled by its last sample
    spread = (bottleneck.move_max(x, WINDOW) - bottleneck.move_min(x, WINDOW))[ahead]
    mean, variance = bottleneck.move_mean(x, WINDOW)[ahead], bottleneck.move_var(x, WINDOW)[ahead]
    jump = np.abs(np.diff(x[:-WINDOW]))
    return np.flatnonzero((jump > THRESHOLD * spread) & (variance > THRESHOLD * mean)) + 1


rng = np.random.default_rng(1)
length = 1 << 21
series = 100 + rng.standard_normal(length) + 500 * (rng.random(length) < 1 / 3000)
print(length / statistics.median(timeit.repeat(lambda: flagged(series), number=1, repeat=5)))
