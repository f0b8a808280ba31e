"""Noisy series with known changes, and the score that judges a detector on them."""

from typing import NamedTuple

import numpy as np

LENGTH = 200_000
MARGIN = 5


class Kind(NamedTuple):
    floor: float  # the least F1 that `shift` must reach with its defaults
    step: float = 0  # of the level, in standard deviations of the noise
    ratio: float = 1  # between the spreads of neighbouring chunks
    lengths: tuple = (100, 1000)
    spikes: float = 0  # the share of samples that are 10 to 50 deviations off
    drift: float = 0  # the amplitude of a sine with a period of 5,000
    correlation: float = 0  # between neighbouring samples' noise


KINDS = {
    "mean1": Kind(0.65, step=1),
    "mean2": Kind(0.97, step=2),
    "mean5": Kind(0.99, step=5),
    "short3": Kind(0.90, step=3, lengths=(20, 100)),
    "spread2": Kind(0.53, ratio=2),
    "spread4": Kind(0.92, ratio=4),
    "spiky3": Kind(0.96, step=3, spikes=0.005),
    "drift3": Kind(0.87, step=3, drift=20),
    "correlated3": Kind(0.75, step=3, correlation=0.7),
}


def make(kind, seed, length=LENGTH):
    """The samples, and the positions where they change."""
    rng = np.random.default_rng(seed)
    changes = [0]
    while (position := changes[-1] + rng.integers(*kind.lengths)) < length - kind.lengths[0]:
        changes.append(position)
    time = np.arange(length)
    chunk = np.searchsorted(changes, time, "right") - 1

    def signs(count):
        return 2 * rng.integers(2, size=count) - 1

    echo = kind.correlation ** np.arange(100)
    noise = np.convolve(rng.normal(size=length), echo / np.linalg.norm(echo))[:length]
    samples = noise * kind.ratio ** (chunk % 2) + kind.step * signs(len(changes)).cumsum()[chunk]
    samples += kind.drift * np.sin(2 * np.pi * time / 5000)
    spiked = np.flatnonzero(rng.random(length) < kind.spikes)
    samples[spiked] += signs(len(spiked)) * rng.uniform(10, 50, len(spiked))
    return samples, changes[1:]


def f1(changes, cuts):
    """A change is found if a cut lies within MARGIN of it. No two are close enough to share one."""
    covered = {cut + offset for cut in cuts for offset in range(-MARGIN, MARGIN + 1)}
    return 2 * len(covered.intersection(changes)) / (len(changes) + len(cuts))
