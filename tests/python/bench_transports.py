"""Where the transports cross over. See docs/python.md."""

import time

import numpy as np
import psutil

import gpuchunk
from gpuchunk import _connection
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
    print("KiB; then wall and CPU us for: the socket, a staged copy, a shared buffer, strided x 2")
    for size in (1 << bits for bits in (14, 16, 17, 18, 19, 20, 22, 24, 26, 28)):
        plain = np.full(size // 4, 100, "f4")
        strided = np.repeat(plain, 2)[::2]
        shared = client.buffer(len(plain), "f4")
        shared[:] = plain
        row = []
        for x, limit in [(plain, 0), (plain, size), (shared, 0), (strided, 0), (strided, size)]:
            _connection.STAGE_FROM, _connection.STAGE_LIMIT = 0, limit
            row.append(measure(lambda x=x: client.window(x), size))
        print(f"{size >> 10:7}", *row, sep=" |")


if __name__ == "__main__":
    with Daemon(tcp=False) as daemon:
        compare(gpuchunk.Client(daemon.local))
