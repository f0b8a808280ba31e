"""Ten times the input should take at most eleven times as long, by each transport."""

import mmap
import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np

import gpuchunk
from support.daemon import Daemon
from sweep import commands, inputs
from sweep.ledger import seconds_of


def tenths_of(largest, count):
    return [largest // 10**power // 8 * 8 for power in reversed(range(count))]


def show(label, times):
    growth = max(np.divide(times[1:], times[:-1]))
    figures = (f"{each * 1e6:.0f}" for each in times)
    print(label, *figures, f"(at most {growth:.1f} times)", flush=True)


def time_each(client, method, inputs_by_size, **options):
    """The times, and the largest input's cuts."""
    options |= inputs.needed(method)
    runs = [seconds_of(lambda x=x: client.run(method, x, **options)) for x in inputs_by_size]
    return [seconds for seconds, _ in runs], runs[-1][1].ends


def sweep_device(client, cupy, methods, largest):
    sizes = tenths_of(largest, 8)
    print("\nMicroseconds in device memory, at these bytes:", *sizes)
    memory = cupy.empty(largest, "u1")
    for method in methods:
        pattern = inputs.usual(method)
        memory.reshape(-1, pattern.nbytes)[:] = cupy.asarray(pattern.view("u1"))
        arrays = [memory[:size].view(pattern.dtype) for size in sizes]
        show(method, time_each(client, method, arrays)[0])


def fill(memory, pattern):
    with ThreadPoolExecutor() as pool:
        rows = memory.view(pattern.dtype).reshape(-1, len(pattern))
        list(pool.map(lambda row: np.copyto(row, pattern), rows))


def sweep_host(methods, largest):
    """The files are memfds, which stand for files that are wholly in the page cache."""
    sizes = tenths_of(largest, 3)
    print("\nMicroseconds on the host, at these bytes:", *sizes)
    files = [os.memfd_create("sweep") for _ in sizes]
    paths = [f"/proc/{os.getpid()}/fd/{file}" for file in files]
    os.truncate(files[-1], largest)
    own = np.frombuffer(mmap.mmap(files[-1], largest), "u1")
    with Daemon("--user-pinned-memory", "20G") as daemon, gpuchunk.Client(daemon.local) as client:
        shared = client.buffer(largest)
        for method in methods:
            pattern = inputs.usual(method)
            fill(shared, pattern)
            fill(own, pattern)
            for file, size in zip(files[:-1], sizes, strict=False):
                assert os.pwrite(file, own[:size], 0) == size
            typed = {} if pattern.dtype == "u1" else {"dtype": pattern.dtype}
            ways = {
                "shared": [shared[:size].view(pattern.dtype) for size in sizes],
                "own memory": [own[:size].view(pattern.dtype) for size in sizes],
                "file": paths,
            }
            answers = []
            for name, each in ways.items():
                times, ends = time_each(client, method, each, **typed)
                answers.append(ends)
                assert np.array_equal(ends, answers[0])
                show(f"{method}, {name}", times)
            flags = [f"--dtype={pattern.dtype.kind}32"] if typed else []
            flags += ["--summary", f"--connect={daemon.local}"]
            show(f"{method}, command", [commands.time_command(method, *flags, p) for p in paths])
