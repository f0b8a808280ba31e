"""Keeps a daemon under mixed and rude load, checks every answer, and watches what it holds.

PYTHONPATH=tests python3 -m soak.soak [--seconds 600] [--connections 1000] [--gpu]
"""

import argparse
import itertools
import multiprocessing
import os
import time
from collections import Counter, deque
from contextlib import closing, suppress
from dataclasses import dataclass, field
from statistics import median

from soak.corpus import make_cases
from soak.crowd import OUTCOMES, Crowd
from support.daemon import Daemon, wait_until
from support.wire import Wire, dial

CROWDS = 20
BEAT_SECONDS = 3


@dataclass
class Record:
    outcomes: Counter = field(default_factory=Counter)
    connections: list = field(default_factory=list)
    descriptors: list = field(default_factory=list)
    resident_mib: list = field(default_factory=list)


def held(daemon):
    prefixes = ("gpuchunk_resource_used", "gpuchunk_jobs_active")
    return {name: n for name, n in daemon.samples().items() if n and name.startswith(prefixes)}


def observe(daemon, record, reports):
    with suppress(BlockingIOError):
        record.outcomes.update(OUTCOMES[index] for index in os.read(reports, 1 << 20))
    record.connections.append(held(daemon).get('gpuchunk_resource_used{resource="connections"}', 0))
    record.descriptors.append(daemon.descriptor_count())
    record.resident_mib.append(daemon.resident_bytes() >> 20)


def soak(daemon, seconds, connections, devices, beat):
    """Each `beat` seconds, the oldest crowd is killed and a new one takes its place."""
    with closing(Wire(dial(daemon.local))) as wire:
        cases = make_cases(wire)
        wire.run(cases[-1].data, device=devices[-1], **cases[-1].keys).succeeded()
    wait_until(lambda: not held(daemon))
    descriptors_at_rest = daemon.descriptor_count()
    reports, report = os.pipe()
    os.set_blocking(reports, False)
    crowd = Crowd(daemon, cases, devices, report)
    seeds = itertools.count()
    processes = deque()
    record = Record()
    end = time.monotonic() + seconds
    try:
        while time.monotonic() < end or not record.outcomes["right"]:
            while len(processes) < min(CROWDS, connections // 10):
                arguments = (max(10, connections // CROWDS), next(seeds), beat)
                processes.append(
                    multiprocessing.get_context("fork").Process(target=crowd.run, args=arguments)
                )
                processes[-1].start()
            time.sleep(beat)
            assert all(process.is_alive() for process in processes), "a client saw a fault"
            observe(daemon, record, reports)
            processes[0].kill()
            processes.popleft().join()
            record.outcomes["killed"] += 1
    finally:
        for process in processes:
            process.kill()
            process.join()
        os.close(reports)
        os.close(report)
    wait_until(lambda: not held(daemon) and daemon.descriptor_count() <= descriptors_at_rest)
    wait_until(lambda: daemon.region_count() == 0)
    return record


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=600)
    parser.add_argument("--connections", type=int, default=1000)
    parser.add_argument("--gpu", action="store_true", help="force half of the jobs onto a GPU")
    options = parser.parse_args()
    if options.seconds < 5 * BEAT_SECONDS:
        parser.error(f"it takes {5 * BEAT_SECONDS} seconds to see whether anything grows")
    with Daemon("--metrics", "127.0.0.1:0") as daemon:
        devices = ["auto", "gpu"] if options.gpu else ["auto"]
        record = soak(daemon, options.seconds, options.connections, devices, BEAT_SECONDS)
    print(dict(record.outcomes))
    for name in ("connections", "descriptors", "resident_mib"):
        values = getattr(record, name)
        fifth = len(values) // 5
        medians = [median(values[i * fifth : (i + 1) * fifth]) for i in range(5)]
        print(f"{name}, the median of each fifth: {medians}; the most: {max(values)}")
        # The first fifth fills the pools.
        assert medians[-1] <= 1.1 * medians[1], f"{name} grew"


if __name__ == "__main__":
    main()
