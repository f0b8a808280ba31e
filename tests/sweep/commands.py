"""The command line, from start to exit: each format, with a daemon running and with none."""

import os
import subprocess
import tempfile

import numpy as np

from sweep import inputs
from sweep.ledger import seconds_of


def time_command(method, *arguments, env=None):
    needed = [f"--{name}={value}" for name, value in inputs.needed(method).items()]
    command = ["gpuchunk", method, *needed, *arguments]
    return seconds_of(
        lambda: subprocess.run(command, env=env, stdout=subprocess.DEVNULL, check=True)
    )[0]


def sweep(daemon, methods, large):
    print("\nThe command line, in milliseconds")
    with tempfile.TemporaryDirectory() as folder:
        path = f"{folder}/input.npy"
        alone = {**os.environ, "XDG_RUNTIME_DIR": folder}
        served = {**alone, "GPUCHUNK_ADDRESS": daemon.local}

        def milliseconds(environment, method, *flags):
            return f"{time_command(method, *flags, path, env=environment) * 1e3:.0f}"

        for method in methods:
            pattern = inputs.usual(method)
            cells = []
            for size in (1 << 10, 16 << 20, large):
                np.save(path, np.resize(pattern, size // pattern.itemsize))
                pair = (milliseconds(each, method) for each in (served, alone))
                cells.append("{} KiB {}, with no daemon {}".format(size >> 10, *pair))
            print(f"{method}:", "; ".join(cells), flush=True)

        np.save(path, inputs.series_textures("window")["noise about 0"])
        for flags in ([], ["--stats"]):
            forms = {name: ["--format", name] for name in ("table", "csv", "json")}
            forms |= {"npy": ["--output", f"{folder}/chunks.npy"]}
            forms |= {"plot": ["--summary", "--plot", f"{folder}/chunks.svg"]} if not flags else {}
            cells = (f"{n} {milliseconds(served, 'window', *flags, *f)}" for n, f in forms.items())
            print("3 million chunks", *flags, *cells, flush=True)
