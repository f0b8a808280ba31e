"""Python's time beside the C library's, on the same daemon and the same memory."""

import importlib.util
import subprocess
import timeit

import numpy as np

import gpuchunk
from gpuchunk import _cuda_driver as driver
from support.daemon import Daemon


def times(address, x, rounds, given, *place):
    """The medians in microseconds, of runs that take turns."""
    client = gpuchunk.Client(address)
    command = ["c_caller", address, *map(str, (rounds, x.nbytes, *place))]
    pairs = [
        (
            float(subprocess.check_output(command, input=given)),
            np.median(timeit.repeat(lambda: client.window(x), number=1, repeat=rounds)) * 1e6,
        )
        for _ in range(9)
    ]
    return np.median(pairs, axis=0)


def small_calls(address):
    for size in (256, 16 << 10):
        x = np.full(size // 4, 100, "f4")
        in_c, in_python = times(address, x, 2000, x.tobytes())
        print(f"{size} bytes: C {in_c:.1f} us, Python {in_python:.1f} us (at most 20 more)")


def on_the_gpu(address, library):
    x = importlib.import_module(library).ones(1 << 30, **CUDA_ARGUMENTS[library])
    x[::4096] = 50
    start = x.__cuda_array_interface__["data"][0]
    with driver.context_of(start):
        driver.synchronize()
        base, _ = driver.allocation_around(start)
        handle = driver.ipc_handle(base)
    in_c, in_python = x.nbytes / 1e3 / times(address, x, 21, handle, start - base)
    share = in_python / in_c
    print(f"{library}, 4 GiB: C {in_c:.0f} GB/s, Python {in_python:.0f}: {share:.0%} (target 90%)")


CUDA_ARGUMENTS = {"torch": {"device": "cuda"}, "cupy": {"dtype": "float32"}}

if __name__ == "__main__":
    with Daemon(tcp=False) as daemon:
        small_calls(daemon.local)
        devices = gpuchunk.Client(daemon.local).devices()
        has_gpu = any(one.valid and one.device != "cpu" for one in devices)
        for library in CUDA_ARGUMENTS:
            if has_gpu and importlib.util.find_spec(library):
                on_the_gpu(daemon.local, library)
            else:
                print(f"{library}: not run, for want of it or of a GPU")
