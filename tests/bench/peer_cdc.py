"""Prints how many bytes a second hf-xet (`xet`) or pyfastcdc (`fastcdc`) does on one core."""

import os
import statistics
import sys
import tempfile
import timeit

os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
data = os.urandom(256 << 20)


def rate(act):
    return len(data) / statistics.median(timeit.repeat(act, number=1, repeat=5))


if sys.argv[1] == "xet":
    import hf_xet

    with tempfile.NamedTemporaryFile() as file:
        file.write(data)
        print(rate(lambda: hf_xet.hash_files([file.name])))
else:
    import pyfastcdc

    chunker = pyfastcdc.FastCDC(65536, min_size=16384, max_size=262144)
    print(rate(lambda: sum(1 for _ in chunker.cut_buf(data))))
