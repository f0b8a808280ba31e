"""Jobs of every method through every transport. Each returns all that its client can see."""

import fcntl
import itertools
import os
from contextlib import ExitStack, closing, contextmanager

from support.oracle import series, window_ends
from support.tls import tunnel
from support.wire import Wire, dial, table

RECIPES = {
    "window": ("window", "f32", {"window": 8, "min": 3, "stats": True}),
    "shift": ("shift", "f32", {"max-window": 16, "stats": True}),
    "budget": ("budget", "i32", {"budget": 5000, "active": True}),
    "blake3": ("fastcdc", "u8", {"min": 64, "avg": 256, "max": 1024}),
    "sha256": ("fastcdc", "u8", {"min": 64, "avg": 256, "max": 1024, "digest": "sha256"}),
    "xet": ("xet", "u8", {}),
}
SOURCES = ("inline", "stream", "batch", "file", "ring", "region", "output", "device memory")


class RefusedError(Exception):
    """The daemon has answered with an error, or closed the connection."""


class Client(Wire):
    def read_some(self):
        if self.is_closed and 0 in self.replies:
            raise RefusedError(self.replies[0].done["error"])
        if self.is_closed:
            raise RefusedError("closed")
        super().read_some()

    def finish(self, request):
        reply = super().finish(request)
        if "error" in reply.done:
            raise RefusedError(reply.done["error"])
        return reply


@contextmanager
def client_of(daemon, key_file=None):
    try:
        with ExitStack() as stack:
            socket = (
                stack.enter_context(tunnel(daemon.tcp, key_file))
                if key_file
                else stack.enter_context(closing(dial(daemon.local)))
            )
            yield Client(socket)
    except ConnectionError as error:
        raise RefusedError("closed") from error


def sealed(data, seals=0):
    file = os.fdopen(os.memfd_create("test", os.MFD_ALLOW_SEALING), "r+b", 0)
    file.write(data)
    fcntl.fcntl(file, fcntl.F_ADD_SEALS, fcntl.F_SEAL_SHRINK | seals)
    return file


def all_of(reply):
    """Every frame and every byte of payload."""
    headers = [{**header, "id": None} for header in reply.frames]
    return headers, [words.tobytes() for _, words in reply.pieces]


class Job:
    def __init__(self, recipe, source, size, device="gpu", seed=0, key_file=None, **keys):
        method, dtype, params = RECIPES[recipe]
        self.name = f"{recipe} of {size} bytes, {source}, on {device}, {keys}"
        self.source, self.key_file = source, key_file
        samples = series(size // 4, seed)
        self.data = bytearray(abs(samples).astype("i4") if method == "budget" else samples)
        self.keys = {"method": method, "dtype": dtype, "params": params, "device": device, **keys}
        self.flags = (samples > 100).tobytes() if method == "budget" else b""
        self.sizes = [400, 0, 3, size - 1000, 1, 596]
        if method == "budget" and source == "batch":
            self.data[-1] = 0xFF  # a negative weight
            self.flags = self.flags[:-1]
        if self.flags:
            self.keys["active_size"] = len(self.flags)

    def __repr__(self):
        return self.name

    def __call__(self, daemon):
        with client_of(daemon, self.key_file) as client:
            return getattr(self, self.source.replace(" ", "_"))(client)

    def inline(self, client):
        return all_of(client.run(self.flags + self.data, deadline_ms=10**6, **self.keys))

    def stream(self, client):
        """Where its pieces end is a matter of timing, so only their bitmaps are compared."""
        job = client.start(self.flags, more=True, cuts="bitmap", **self.keys)
        for at in range(0, len(self.data), 9001):
            client.write(job, self.data[at : at + 9001], more=True)
        client.write(job)
        pieces = [words for _, words in client.finish(job).pieces]
        return b"".join(words[len(words) - (int(words[1]) + 63) // 64 :] for words in pieces)

    def batch(self, client):
        """Some items are empty, and some fail."""
        payload = table(*self.sizes) + self.flags + self.data
        return all_of(client.run(payload, items=len(self.sizes), **self.keys))

    def file(self, client):
        with sealed(self.data) as file:
            return all_of(client.run(self.flags, file=file, size=len(self.data), **self.keys))

    def ring(self, client):
        size = 1 << 20
        with sealed(bytes(size)) as file:
            region = client.attach(file, size)
            job = client.start(self.flags, ring=region, size=len(self.data), **self.keys)
            client.fill(job, file, self.data)
            return all_of(client.finish(job))

    def region(self, client, memory="shared"):
        size = len(self.data)
        with sealed(self.data + self.flags, fcntl.F_SEAL_WRITE) as file:
            done = client.ask("attach", memory=memory, size=size + len(self.flags), file=file).done
        flags = {"active_region": done["id"], "active_offset": size} if self.flags else {}
        return all_of(client.run(region=done["id"], size=size, **flags, **self.keys))

    def device_memory(self, client):
        """A scripted GPU takes a memfd for it."""
        return self.region(client, "cuda-fd")

    def output(self, client):
        size = 4 * len(self.data)
        with sealed(b"\x33" * size) as file:
            reply = client.run(
                self.flags + self.data, output=client.attach(file, size), **self.keys
            )
            return all_of(reply), os.pread(file.fileno(), size, 0)


def burst(daemon):
    """Small jobs that share tiles. Those that succeed are right, whichever others fail."""
    inputs = [series(900, seed) for seed in range(24)]
    with client_of(daemon) as client:
        jobs = [client.start(samples, device="gpu") for samples in inputs]
        client.read_until(lambda: all(client.replies[job].done for job in jobs))
        for job, samples in zip(jobs, inputs, strict=True):
            reply = client.replies[job]
            assert "error" in reply.done or reply.ends() == window_ends(samples)
        return [client.finish(job).count for job in jobs]


def queries(daemon):
    with client_of(daemon) as client:
        plan = client.ask("plan", method="xet", dtype="u8", size=1 << 30, device="gpu")
        devices = client.ask("devices").of_op("device")
        return plan.of_op("planned")[0]["tile"], len(devices), client.status()["release"]


def metrics(daemon):
    try:
        return daemon.fetch("/metrics")[0]
    except ConnectionError as error:
        raise RefusedError("closed") from error


def make_steps(size, key_file, sources):
    return [
        Job("window", "inline", 1200, "auto"),  # runs on its loop
        *(Job(recipe, "inline", size, "cpu") for recipe in RECIPES),
        *(Job(*pair, size) for pair in itertools.product(RECIPES, sources)),
        Job("window", "region", max(size, 300_000), cuts="count"),  # is pinned
        Job("xet", "inline", size, key_file=key_file),
        burst,
        queries,
        metrics,
    ]
