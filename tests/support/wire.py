"""The protocol frame by frame, sharing no code with libgpuchunk."""

import array
import itertools
import os
import select
import socket
import struct
from collections import defaultdict

import msgpack
import numpy as np

from support.daemon import PATIENCE_SECONDS
from support.oracle import series, window_ends

PREFIX = struct.Struct("<II")
RETRYABLE = ("busy", "draining", "device_failed", "timed_out")
WINDOW = {"method": "window", "dtype": "f32"}


def frame(header, payload=b""):
    """`header` is a map, or bytes to send as they are."""
    header = header if isinstance(header, bytes) else msgpack.packb(header)
    payload = bytes(payload)
    return PREFIX.pack(len(header), len(payload)) + header + payload


def table(*numbers):
    return np.array(numbers, "<u8").tobytes()


def dial(address):
    kind, _, place = address.partition(":")
    if kind == "tcp":
        host, _, port = place.rpartition(":")
        return socket.create_connection((host.strip("[]"), int(port)))
    local = socket.socket(socket.AF_UNIX)
    local.connect(place)
    return local


def piece_ends(piece, words, item):
    index = item - piece["item"]
    if not 0 <= index < piece["items"]:
        return []
    counts, lengths, _ = np.split(words, [piece["items"], 2 * piece["items"]])
    assert counts.sum() == piece["count"]
    sizes = (lengths + 63) // 64 if piece["bitmap"] else counts
    # The cuts come last, after any columns.
    own = words[len(words) - int(sizes[index:].sum()) :][: sizes[index]]
    if not piece["bitmap"]:
        return own.tolist()
    bits = np.unpackbits(own.view("u1"), bitorder="little")
    return (np.flatnonzero(bits) + 1 + (0 if index else piece["start"])).tolist()


class Reply:
    """What has come for one request so far."""

    def __init__(self):
        self.frames = []
        self.done = None
        self.count = 0
        self.pieces = []

    def add(self, header, payload):
        assert self.done is None, f"{header} came after {self.done}"
        self.frames.append(header)
        if header["op"] == "done":
            self.done = header
        elif header["op"] == "piece":
            self.count += header["count"]
            self.pieces.append((header, np.frombuffer(payload, "<u8")))

    def ends_so_far(self, item=0):
        return [end for piece, words in self.pieces for end in piece_ends(piece, words, item)]

    def of_op(self, op):
        return [header for header in self.frames if header["op"] == op]

    def succeeded(self):
        assert "error" not in self.done, self.done
        return self

    def ends(self, item=0):
        return self.succeeded().ends_so_far(item)

    def assert_failed(self, code, words=""):
        assert self.done.get("error") == code, self.done
        assert words in self.done["message"]
        assert self.done["retryable"] == (code in RETRYABLE)


class Wire:
    """One connection. It reads while it sends, as the protocol asks."""

    def __init__(self, connected, greet=True):
        self.socket = connected
        self.socket.setblocking(False)
        self.replies = defaultdict(Reply)
        self.is_closed = False
        self._ids = itertools.count(1)
        self._received = bytearray()
        if greet:
            self.send({"op": "hello", "version": 1})
            self.read_until(lambda: self.replies[None].frames)

    def close(self):
        self.socket.close()

    def _wait(self, events):
        poll = select.poll()
        poll.register(self.socket, events)
        ready = poll.poll(PATIENCE_SECONDS * 1000)
        assert ready, "the daemon is silent"
        return ready[0][1]

    def read_some(self, size=1 << 20):
        assert not self.is_closed, "the daemon closed the connection"
        self._wait(select.POLLIN)
        try:
            fresh = self.socket.recv(size)
        except ConnectionResetError:
            fresh = b""
        self.is_closed = not fresh
        self._received += fresh
        while len(self._received) >= PREFIX.size:
            header_size, payload_size = PREFIX.unpack_from(self._received)
            middle = PREFIX.size + header_size
            if len(self._received) < middle + payload_size:
                break
            header = msgpack.unpackb(self._received[PREFIX.size : middle])
            payload = self._received[middle : middle + payload_size]
            del self._received[: middle + payload_size]
            self.replies[header.get("id")].add(header, payload)

    def read_until(self, condition):
        while not condition():
            self.read_some()

    def send_bytes(self, data, fds=()):
        left = memoryview(data)
        rights = [(socket.SOL_SOCKET, socket.SCM_RIGHTS, array.array("i", fds))] if fds else []
        while left:
            if self._wait(select.POLLIN | select.POLLOUT) & select.POLLOUT:
                left = left[self.socket.sendmsg([left], rights) :]
                rights = []
            else:
                self.read_some()

    def send(self, header, payload=b"", fds=()):
        self.send_bytes(frame(header, payload), fds)

    def request(self, op, payload=b"", file=None, **keys):
        """Sends a request, with the descriptor of `file` if there is one, and returns its id."""
        header = {"op": op, "id": next(self._ids), **({"fds": 1} if file else {}), **keys}
        fds = [file if isinstance(file, int) else file.fileno()] if file else []
        self.send(header, payload, fds)
        return header["id"]

    def finish(self, request):
        self.read_until(lambda: self.replies[request].done)
        return self.replies.pop(request)

    def ask(self, op, payload=b"", **keys):
        return self.finish(self.request(op, payload, **keys))

    def start(self, payload=b"", **keys):
        return self.request("run", payload, **{**WINDOW, **keys})

    def run(self, payload=b"", **keys):
        return self.finish(self.start(payload, **keys))

    def write(self, job, payload=b"", more=False):
        self.send({"op": "write", "id": job, "more": more}, payload)

    def fill(self, job, ring, data):
        """Serves a job's fetches from `data` until it is done. `ring` is the region's memfd."""
        served, data = 0, memoryview(data).cast("B")
        while not self.replies[job].done:
            fresh = self.replies[job].of_op("fetch")[served:]
            for fetch in fresh:
                os.pwrite(ring.fileno(), data[fetch["start"] :][: fetch["size"]], fetch["offset"])
            served += len(fresh)
            if fresh:
                self.send({"op": "filled", "id": job, "count": len(fresh)})
            else:
                self.read_some()

    def cancel(self, request):
        self.send({"op": "cancel", "id": request})

    def try_attach(self, file, size):
        return self.ask("attach", memory="shared", size=size, file=file)

    def attach(self, file, size):
        return self.try_attach(file, size).succeeded().done["id"]

    def status(self):
        return self.ask("status").succeeded().of_op("report")[0]

    def sync(self):
        """Returns once the daemon has read all that was sent. It takes none of the quotas."""
        self.ask("detach", region=2**63).assert_failed("bad_region")

    def assert_served(self):
        samples = series(20_000)
        assert self.run(samples).ends() == window_ends(samples)

    def assert_expelled(self, code, words=""):
        self.read_until(lambda: self.is_closed)
        self.finish(0).assert_failed(code, words)
