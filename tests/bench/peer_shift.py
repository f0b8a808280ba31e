"""Prints how many samples a second the fastest detector of ruptures gets through, for `shift`."""

import statistics
import timeit

import numpy as np
import ruptures

LENGTH = 30_000
SPACING = 300  # its fastest detector slows down as changes get rarer

rng = np.random.default_rng(1)
series = rng.standard_normal(LENGTH) + 3 * (np.cumsum(rng.random(LENGTH) < 1 / SPACING) % 2)
detectors = [
    lambda: ruptures.KernelCPD("linear", min_size=8),
    lambda: ruptures.Window(width=128),
    lambda: ruptures.BottomUp(min_size=8),
]


def seconds(detector):
    runs = timeit.repeat(lambda: detector().fit_predict(series, pen=30), number=1, repeat=3)
    return statistics.median(runs)


print(LENGTH / min(map(seconds, detectors)))
