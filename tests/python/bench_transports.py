"""Where the transports cross over. See docs/python.md."""

import time

import numpy as np
import psutil

import gpuchunk
from support.daemon import Daemon


def cpu_seconds():
    """Of this process and its daemon."""
    clocks = [~child.pid << 3 | 2 for child in psutil.Process().children()]
    return time.process_time() + sum(map(time.clock_gettime, clocks))


def measure(call, size):
    """The least wall-clock time and the mean CPU time of a call, in microseconds."""
    rounds = min(max((512 << 20) // size, 5), 1000)
    call()
    call()
    least, before = np.inf, cpu_seconds()
    for _ in range(rounds):
        began = time.perf_counter()
        call()
        least = min(least, time.perf_counter() - began)
    return f"{least * 1e6:7.0f} {(cpu_seconds() - before) / rounds * 1e6:7.0f}"


def compare(client):
    print("KiB; then wall and CPU us for an array that is: plain, strided, in a shared buffer")
    for size in (1 << bits for bits in (28, 26, 24, 22, 20, 19, 18, 17, 14)):
        plain = np.full(size // 4, 100, "f4")
        shared = client.buffer(len(plain), "f4")
        shared[:] = plain
        arrays = plain, np.repeat(plain, 2)[::2], shared
        row = [measure(lambda x=x: client.window(x), size) for x in arrays]
        print(f"{size >> 10:7}", *row, sep=" |")


if __name__ == "__main__":
    with Daemon(tcp=False) as daemon:
        compare(gpuchunk.Client(daemon.local))
