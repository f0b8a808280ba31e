"""Types, textures, parameters and offsets: in device memory, or with no GPU in a shared buffer."""

import numpy as np

from sweep import inputs
from sweep.ledger import arrays_of, seconds_of

RESULT_LIMIT = 128 << 20
LIMITS = {"min": 100, "max": 5000}
PARAMETERS = {
    "window": [{"window": 1}, {"window": 65536}, {"threshold": 1e-9}, {"max": 8}, {"min": 10**7}],
    "shift": [{"threshold": 1}, {"min_window": 4, "max_window": 1024}, {"min_window": 128}],
    "budget": [{"budget": n} for n in (200, 10**4, 10**6, 10**7, 10**8, 10**18)],
    "fastcdc": [
        {"digest": "none"},
        {"digest": "sha256"},
        {"level": 3},
        {"min": 64, "avg": 256, "max": 1024},
        {"min": 2048, "avg": 8192, "max": 65536},
        {"min": 64, "avg": 65536, "max": 1 << 24},
        {"min": 4096, "avg": 4096, "max": 4096},
        {"min": 1 << 20, "avg": 1 << 22, "max": 1 << 24},
    ],
}


class Bench:
    def __init__(self, client, ledger, cupy):
        self.client, self.ledger, self.cupy = client, ledger, cupy
        self.memory = cupy.empty(1 << 30, "u1") if cupy else client.buffer(64 << 20)
        words = self.memory.view("u8")
        if cupy:
            other = cupy.empty_like(words)
            copy = lambda: (cupy.copyto(other, words), cupy.cuda.Device().synchronize())  # noqa: E731
            self.rate = 2 * words.nbytes / seconds_of(copy)[0]
        else:
            self.rate = words.nbytes / seconds_of(words.max)[0]

    def load(self, pattern):
        self.pattern = pattern
        rows = self.memory.reshape(-1, pattern.nbytes)
        rows[:] = (self.cupy or np).asarray(pattern.view("u1"))

    def measure(self, method, what, skip=0, **options):
        """The pattern's answer is checked against the CPU's, and its repeats are timed."""
        options = inputs.needed(method) | options
        x = self.memory.view(self.pattern.dtype)
        found = arrays_of(self.client.run(method, x[skip : len(self.pattern)], **options))
        expected = self.client.run(method, self.pattern[skip:], device="cpu", **options)
        for name, array in arrays_of(expected).items():
            if name in ("mean", "variance"):
                np.testing.assert_allclose(found[name], array, rtol=1e-9, atol=1e-9)
            else:
                np.testing.assert_array_equal(found[name], array)
        repeats = max(1, RESULT_LIMIT // sum(array.nbytes for array in found.values()))
        x = x[skip : repeats * len(self.pattern)]
        timing = seconds_of(lambda: self.client.run(method, x, **options))
        self.ledger.enter(f"{method}, {what}", x.nbytes, self.rate, *timing)

    def measure_batch(self, method, items=100_000, length=16):
        """So short that only their number counts."""
        options = inputs.needed(method)
        rows = self.memory.view(self.pattern.dtype)[: items * length].reshape(items, length)
        seconds, found = seconds_of(lambda: self.client.batch(method, rows, **options))
        on_host = self.pattern[: rows.size].reshape(rows.shape)
        expected = self.client.batch(method, on_host, device="cpu", **options)
        np.testing.assert_array_equal(found.ends, expected.ends)
        print(f"{method}, a batch of short items: {seconds / items * 1e9:.0f} ns each")


def sweep(client, ledger, cupy, methods):
    bench = Bench(client, ledger, cupy)
    print(f"\nResident input, which can be read at {bench.rate / 1e9:.0f} GB/s")
    for method in methods:
        types = {"window": inputs.NUMBERS, "shift": inputs.NUMBERS, "budget": inputs.INTEGERS}
        for dtype in types.get(method, ["u1"]):
            bench.load(inputs.usual(method, dtype))
            bench.measure(method, np.dtype(dtype).name)
        bench.load(inputs.usual(method))
        bench.measure(method, "from the second element", skip=1)
        bench.measure_batch(method)
        for options in PARAMETERS.get(method, []):
            bench.measure(method, " ".join(f"{k}={v}" for k, v in options.items()), **options)
        if method in ("window", "shift"):
            for name, pattern in inputs.series_textures(method).items():
                bench.load(pattern)
                bench.measure(method, name)
                bench.measure(method, f"{name}, stats", stats=True)
                bench.measure(method, f"{name}, min and max", **LIMITS)
        else:
            textures = inputs.weight_textures if method == "budget" else inputs.byte_textures
            for name, pattern in textures().items():
                bench.load(pattern)
                bench.measure(method, name)
