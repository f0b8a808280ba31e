"""Prints the F1 of `shift` and of ruptures on the tests' signals, as a Markdown table.

`shift` runs with its defaults. ruptures gets its exact search, with the penalty that is best over
all signals and, in brackets, the one that is best for each.
"""

import subprocess
import sys
from pathlib import Path

import numpy as np
import ruptures

sys.path.insert(0, str(Path(__file__).parents[1]))
from support import signals

SEEDS = range(3)
LENGTH = 30_000
PENALTIES = [2, 4, 8, 16, 32, 64, 128]
KERNELS = {"linear": None, "rbf": {"gamma": 0.1}}


def shift(samples):
    command = ["gpuchunk", "shift", "--dtype", "f64", "--format", "csv", "-"]
    rows = subprocess.check_output(command, input=samples.tobytes()).splitlines()
    return [int(row.split(b",")[0]) for row in rows[2:]]


def noise_level(samples):
    """From the median step, which changes and spikes hardly move."""
    return np.median(np.abs(np.diff(samples))) / 0.954


def scores_by_penalty(kernel, samples, changes):
    search = ruptures.KernelCPD(kernel, min_size=8, params=KERNELS[kernel])
    search.fit(samples / noise_level(samples))
    return [signals.f1(changes, search.predict(pen=penalty)[:-1]) for penalty in PENALTIES]


def main():
    cases = [
        [signals.make(kind, seed, LENGTH) for seed in SEEDS] for kind in signals.KINDS.values()
    ]
    ours = np.mean([[signals.f1(changes, shift(x)) for x, changes in row] for row in cases], axis=1)
    columns = {
        "signal": [f"`{name}`" for name in signals.KINDS],
        "`shift`": [f"{f1:.2f}" for f1 in ours],
    }
    for kernel in KERNELS:
        scores = np.mean(
            [[scores_by_penalty(kernel, *case) for case in row] for row in cases], axis=1
        )
        best = scores.mean(axis=0).argmax()
        title = f"ruptures, {kernel} kernel, penalty {PENALTIES[best]}"
        columns[title] = [f"{row[best]:.2f} ({row.max():.2f})" for row in scores]
    for row in [columns, ["---"] * len(columns), *zip(*columns.values(), strict=True)]:
        print("|", " | ".join(row), "|")


if __name__ == "__main__":
    main()
