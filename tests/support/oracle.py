"""The `window` rule as the manual states it, and samples to try it on."""

from functools import reduce

import numpy as np


def window_ends(samples, window=32, threshold=0.1):
    x = np.asarray(samples, np.float64)
    if len(x) <= window + 1:
        return [len(x)] if len(x) else []
    # Column k holds sample k of every window, so sum() adds each window from left to right.
    columns = [x[1 + k : len(x) - window + k] for k in range(window)]
    mean = sum(columns) / window
    variance = sum((column - mean) ** 2 for column in columns) / window
    spread = reduce(np.maximum, columns) - reduce(np.minimum, columns)
    jump = abs(columns[0] - x[: len(mean)])
    flagged = np.flatnonzero((jump > threshold * spread) & (variance > threshold * mean)) + 1
    return [*(flagged + 1).tolist(), len(x)]


def series(count, seed=0):
    """Calm stretches with a few spikes between noisy ones: both sparse and dense cuts."""
    random = np.random.default_rng(seed)
    is_loud = (np.arange(count) // 50_000 % 4 == 3) | (random.random(count) < 0.002)
    return (100 + random.normal(size=count) * np.where(is_loud, 50, 0.1)).astype("f4")


def noise(count):
    """Most of its samples are cuts."""
    return np.random.default_rng(0).standard_normal(count, "f4")
