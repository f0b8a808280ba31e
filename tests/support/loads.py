"""Jobs that keep a daemon busy."""

import numpy as np

from support.oracle import noise

# In both, every window has as many ones as zeros, which ties the variance test. The daemon can
# reuse its verdicts for the first, but must sum each window of the second: minutes of work.
ALTERNATING = np.tile(np.array([0, 1], "u1"), 4 << 20)
TIES = np.tile(np.random.default_rng(0).permutation(ALTERNATING[:65536]), 64)
TIE_KEYS = {"dtype": "u8", "device": "cpu", "params": {"window": 65536, "threshold": 0.5}}


def start_endless(wire):
    job = wire.start(TIES, **TIE_KEYS)
    wire.sync()
    return job


def start_torrent(wire, memfd):
    """A job whose replies come to 2 GiB or more, as fast as they can be read."""
    samples = noise(1 << 16)
    region = wire.attach(memfd(samples), samples.nbytes)
    items = 1 << 18
    sizes_and_offsets = np.repeat(np.array([samples.nbytes, 0], "<u8"), items)
    return wire.start(sizes_and_offsets, region=region, items=items)
