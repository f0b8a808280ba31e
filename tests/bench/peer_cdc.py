"""Prints how many bytes a second hf-xet (`xet`) or pyfastcdc (`fastcdc`) does on one core.

With `all`, on every core at once, each in a process of its own.
"""

import multiprocessing
import os
import statistics
import sys
import tempfile
import timeit
from functools import partial

data = os.urandom(256 << 20)
cores = sorted(os.sched_getaffinity(0))[: None if "all" in sys.argv else 1]
processes = multiprocessing.get_context("fork")
together = processes.Barrier(len(cores))


def rate_on(core):
    os.sched_setaffinity(0, [core])
    if sys.argv[1] == "xet":
        import hf_xet

        act = partial(hf_xet.hash_files, [file.name])
    else:
        import pyfastcdc

        chunker = pyfastcdc.FastCDC(65536, min_size=16384, max_size=262144)
        act = lambda: sum(1 for _ in chunker.cut_buf(data))  # noqa: E731
    return len(data) / statistics.median(timeit.repeat(act, together.wait, number=1, repeat=5))


with tempfile.NamedTemporaryFile() as file:
    file.write(data)
    with processes.Pool(len(cores)) as pool:
        print(sum(pool.map(rate_on, cores, chunksize=1)))
